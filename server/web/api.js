// What the node says, and how to ask. server/http/api.c is the other end; what comes from
// cairn.proto has the names that it has there.

/**
 * @typedef {object} Member
 * @property {string} id
 * @property {string} address
 * @property {string} http_address
 * @property {'DUTY_VOTER' | 'DUTY_OBSERVER' | 'DUTY_SPARE'} duty
 * @property {boolean} has_joined
 * @property {boolean} votes
 * @property {boolean} in_maintenance
 * @property {boolean} is_in_touch
 * @property {number} silent_ms
 * @property {number} lag_txids
 *
 * @typedef {object} Status
 * @property {string} id
 * @property {string} role
 * @property {number} epoch
 * @property {string} active_id
 * @property {string} cluster_id
 * @property {Member[]} members
 * @property {number} applied_txid
 * @property {string} version
 * @property {boolean} disk_is_full
 * @property {boolean} is_read_only
 *
 * @typedef {object} Sample
 * @property {number} time_ms
 * @property {number} reads
 * @property {number} writes
 * @property {number} edits
 * @property {number} read_mean_us
 * @property {number} read_p99_us
 * @property {number} write_mean_us
 * @property {number} write_p99_us
 *
 * @typedef {object} Failover
 * @property {number} epoch
 * @property {number} time_ms
 * @property {string} from
 * @property {string} to
 * @property {string} cause
 * @property {string} reason
 * @property {number} duration_ms
 *
 * @typedef {object} Checkpoints
 * @property {{txid: number, time_ms: number, bytes: number}[]} images
 * @property {number} unimaged_bytes
 * @property {boolean} is_running
 * @property {boolean} is_overdue
 *
 * @typedef {object} Operation
 * @property {string} name
 * @property {number} count
 * @property {number} errors
 * @property {number} mean_us
 * @property {number} p99_us
 *
 * @typedef {{files: number, directories: number, bytes: number}} Totals
 *
 * @typedef {{capacity: number, remaining: number}} DiskUsage
 *
 * @typedef {object} DatanodeSummary
 * @property {number} live
 * @property {number} dead
 * @property {number} decommissioned
 * @property {DiskUsage} usage
 * @property {number} unknown_replicas
 * @property {boolean} has_surveyed
 * @property {{missing: number, corrupt: number, under_replicated: number, misplaced: number}} troubles
 *
 * @typedef {object} Datanode
 * @property {string} host
 * @property {number} transfer_port
 * @property {string} rack
 * @property {boolean} is_live
 * @property {'IN_SERVICE' | 'DECOMMISSIONING' | 'DECOMMISSIONED'} service
 * @property {number} heard_ms
 * @property {DiskUsage} usage
 * @property {number} replicas
 * @property {number} failed_volumes
 *
 * @typedef {object} Overview
 * @property {string} cluster
 * @property {string} user
 * @property {number} now_ms
 * @property {string | null} unready
 * @property {Status} status
 * @property {Totals} totals
 * @property {{free_bytes: number, total_bytes: number} | null} disk
 * @property {DatanodeSummary} datanodes
 * @property {Sample[]} trend
 * @property {Checkpoints} checkpoints
 * @property {Operation[]} operations
 * @property {number} last_failover_ms 0 if there has been none.
 * @property {{name: string, rate: number}[] | null} users For the superuser.
 *
 * @typedef {object} Subscription
 * @property {string} name
 * @property {string} user
 * @property {string} path
 * @property {number} heard_ms
 * @property {boolean} expired
 * @property {number} lag_txids
 *
 * @typedef {object} Entry
 * @property {string} name
 * @property {'FILE' | 'DIRECTORY' | 'SYMLINK'} type
 * @property {string} owner
 * @property {number} length
 * @property {string} target
 * @property {Totals} [totals] Of a directory that the caller may measure, if there was time.
 *
 * @typedef {{entries: Entry[], more: boolean, totals?: Totals}} Directory
 */

const TIMEOUT_MS = 8000;
const TRANSIENT_CODES = ['UNREACHABLE', 'NOT_ACTIVE', 'NOT_FORMATTED', 'UNAVAILABLE'];

export class Refusal extends Error {
  /**
   * @param {string} code One of cairn.proto's, or UNREACHABLE.
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
    this.isTransient = TRANSIENT_CODES.includes(code);
  }
}

/**
 * @template T
 * @param {string} path
 * @returns {Promise<T | Refusal>}
 */
async function get(path) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);

  try {
    const response = await fetch(path, {signal: abort.signal});
    const body = await response.json();
    return response.ok ? body : new Refusal(body.error.code, body.error.message);
  } catch (_) {
    return new Refusal('UNREACHABLE', 'the node does not answer');
  } finally {
    clearTimeout(timer);
  }
}

/** @returns {Promise<Overview | Refusal>} */
export function getOverview() {
  return get('api/overview');
}

/** @returns {Promise<{failovers: Failover[]} | Refusal>} */
export function getFailovers() {
  return get('api/failovers');
}

/** @returns {Promise<{subscriptions: Subscription[]} | Refusal>} */
export function getSubscriptions() {
  return get('api/subscriptions');
}

/** @returns {Promise<{datanodes: Datanode[], more: boolean} | Refusal>} */
export function getDatanodes() {
  return get('api/datanodes');
}

/**
 * @param {string} path
 * @param {string} after
 * @returns {Promise<Directory | Refusal>}
 */
export function getDirectory(path, after) {
  return get(`api/directory?${new URLSearchParams({path, after})}`);
}
