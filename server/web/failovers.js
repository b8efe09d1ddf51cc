// Who has been active when, and why that changed.
import {Refusal, getFailovers} from './api.js';
import {forTheSuperuser} from './cards.js';
import {emptyState, html, show, table} from './dom.js';
import {latency, moment, plural, span} from './format.js';

/**
 * @typedef {import('./api.js').Failover} Failover
 * @typedef {import('./api.js').Overview} Overview
 */

const EPOCHS_DRAWN = 12;

/**
 * A stretch for each epoch, as long as it lasted, though never too short to see.
 * @param {Failover[]} failovers
 * @param {string[]} ids
 * @param {number} nowMs
 */
function timeline(failovers, ids, nowMs) {
  const stretches = failovers.map(({epoch, to, time_ms: startMs}, i) => {
    const lastedMs = (i + 1 < failovers.length ? failovers[i + 1].time_ms : nowMs) - startMs;
    return html('span', {
      class: ids.includes(to) ? `colour-${ids.indexOf(to) % 8}` : 'rest',
      style: `flex-grow: ${Math.max(lastedMs, 1)}`,
      title: `Epoch ${epoch}: ${to}, from ${moment(startMs)}, for ${span(lastedMs)}`,
    }, to);
  });

  return html('div', {class: 'timeline'},
    html('small', {}, moment(failovers[0].time_ms)), ...stretches, html('small', {}, 'now'));
}

export class FailoverHistory {
  constructor() {
    /** @type {Failover[]} */
    this.failovers = [];
  }

  /**
   * Each request for it goes into the audit log. So it asks only when there is news, and only for
   * the superuser.
   * @param {Overview} overview
   */
  async update({users, last_failover_ms: lastMs}) {
    if (users === null || lastMs === 0) {
      this.failovers = [];
    } else if (!this.failovers.some((failover) => failover.time_ms === lastMs)) {
      const answer = await getFailovers();
      if (!(answer instanceof Refusal)) this.failovers = answer.failovers;
    }
  }
}

/**
 * @param {Failover[]} failovers
 * @param {Overview} overview
 */
export function showFailovers(failovers, {status, user, users, now_ms: nowMs}) {
  if (failovers.length === 0) {
    show('failovers-note');
    show('timeline');
    show('failovers', users === null ?
      forTheSuperuser(user) : emptyState('No failovers yet', 'Each will be here, with its cause.'));
    return;
  }
  const ids = status.members.map((member) => member.id);

  show('failovers-note', `${plural(failovers.length, 'election')} on record`);
  show('timeline', timeline(failovers.slice(-EPOCHS_DRAWN), ids, nowMs));
  show('failovers', table([
    {title: 'Time', kind: 'quiet', cell: (failover) => moment(failover.time_ms)},
    {title: 'Active', cell: ({from, to}) => html('b', {}, from === '' ? to : `${from} → ${to}`)},
    {title: 'Because', kind: 'name', cell: ({reason}) => html('span', {title: reason}, reason)},
    {title: 'Took', kind: 'number', cell: (failover) =>
      (failover.duration_ms === 0 ? '< 1 ms' : latency(1000 * failover.duration_ms))},
  ], [...failovers].reverse()));
}
