// Asks the node for its overview each second, and shows it.
import {Refusal, getDatanodes, getOverview, getSubscriptions} from './api.js';
import {Browser} from './browser.js';
import {showCheckpoints, showOperations, showSubscriptions, showSummary, showUsers} from './cards.js';
import {Chart, linearAxis, logarithmicAxis} from './chart.js';
import {hasDatanodes, showDatanodeSummary, showDatanodes} from './datanodes.js';
import {badge, html, show} from './dom.js';
import {FailoverHistory, showFailovers} from './failovers.js';
import {clock, count, latency, plural, sentence, visible} from './format.js';
import {healthBadge, memberLink, showMembers} from './members.js';

/** @typedef {import('./api.js').Overview} Overview */

const OVERVIEW_MS = 1000;
const SUBSCRIPTIONS_MS = 2000;
const DATANODES_MS = 2000;

const elections = new FailoverHistory();
const charts = [
  new Chart('rate', [
    {label: 'Reads', key: 'reads', style: 'reads filled'},
    {label: 'Writes', key: 'writes', style: 'writes filled'},
    {label: 'Cluster’s edits', key: 'edits', style: 'edits dashed'},
  ], linearAxis, count),
  new Chart('latency', [
    {label: 'Read', key: 'read_mean_us', style: 'reads'},
    {label: 'p99', key: 'read_p99_us', style: 'reads dashed'},
    {label: 'Write', key: 'write_mean_us', style: 'writes'},
    {label: 'p99', key: 'write_p99_us', style: 'writes dashed'},
  ], logarithmicAxis, latency),
];

/** @type {Overview | null} */
let latest = null;

/** @type {(tone: string, title: string, ...details: (Node | string)[]) => HTMLElement} */
const notice = (tone, title, ...details) =>
  html('p', {class: `notice ${tone}`}, html('b', {}, title), ' ', ...details);

/** @param {Overview} overview */
function noticesOf({status, unready, datanodes: {troubles}}) {
  const active = status.members.find(({id}) => id === status.active_id);
  const notices = [];

  if (unready !== null) notices.push(notice('warn', 'Not ready:', `${unready}.`));
  if (status.disk_is_full) notices.push(notice('bad', `The disk of ${status.id} is full.`));
  if (troubles.missing > 0) {
    notices.push(notice('bad', `${plural(troubles.missing, 'block')} cannot be read.`,
      html('code', {}, 'cairn admin fsck'), ' names the files.'));
  }
  if (status.is_read_only) notices.push(notice('warn', 'The namespace is read-only.'));
  if (active !== undefined && active.id !== status.id) {
    notices.push(notice('plain', `${status.id} is not the active node.`,
      'The rates and latencies here are its own; most requests go to ', memberLink(active), '.'));
  }
  return notices;
}

/** @param {Overview} overview */
function showOverview(overview) {
  const {cluster, status} = overview;

  document.title = `${status.id} · ${cluster} · Cairn`;
  show('cluster', cluster);
  show('health', healthBadge(status));
  show('viewer', 'Seen from ', html('b', {}, status.id), ' as ', html('b', {}, visible(overview.user)));
  show('build', `Cairn ${status.version}`, status.cluster_id && ` · cluster ${status.cluster_id}`);
  show('notices', ...noticesOf(overview));
  showSummary(overview);
  charts.forEach((chart) => chart.update(overview.trend, elections.failovers));
  showMembers(status);
  showFailovers(elections.failovers, overview);
  showDatanodeSummary(overview);
  showOperations(overview);
  showUsers(overview);
  showCheckpoints(overview);
}

/**
 * What was last known stays on the page, with the way to the other nodes.
 * @param {Refusal} refusal
 */
function showOutage(refusal) {
  /** @type {(Node | string)[]} */
  const details = ['The page will keep trying.'];

  if (latest !== null) {
    const {id: self, members} = latest.status;
    const others = members.filter((member) => member.id !== self && member.http_address !== '');
    details.push(` These figures are from ${clock(latest.now_ms)}.`,
      ...others.flatMap((member, i) => [i === 0 ? ' Other nodes: ' : ', ', memberLink(member)]));
  }
  show('health', badge('bad', refusal.isTransient ? 'Out of touch' : 'Refused'));
  show('notices', notice('bad', sentence(refusal.message), ...details));
}

async function refreshOverview() {
  const answer = await getOverview();

  document.body.classList.toggle('stale', answer instanceof Refusal);
  if (answer instanceof Refusal) {
    showOutage(answer);
    return;
  }
  latest = answer;
  await elections.update(answer);
  showOverview(answer);
}

async function refreshSubscriptions() {
  const answer = await getSubscriptions();

  if (answer instanceof Refusal && answer.code === 'UNREACHABLE') return;
  showSubscriptions(answer, latest === null ? Date.now() : latest.now_ms);
}

async function refreshDatanodes() {
  if (latest === null || !hasDatanodes(latest.datanodes)) return;
  const answer = await getDatanodes();

  if (answer instanceof Refusal && answer.code === 'UNREACHABLE') return;
  showDatanodes(answer, latest);
}

/**
 * A page that nobody can see asks for nothing.
 * @param {() => Promise<void>} refresh
 * @param {number} pauseMs
 */
async function repeat(refresh, pauseMs) {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(() => repeat(refresh, pauseMs), pauseMs);
  }
}

new Browser().load();
repeat(refreshOverview, OVERVIEW_MS);
repeat(refreshSubscriptions, SUBSCRIPTIONS_MS);
repeat(refreshDatanodes, DATANODES_MS);
