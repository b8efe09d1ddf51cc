// The DataNodes, and the health of their blocks. The card is hidden in a cluster that has neither.
import {Refusal} from './api.js';
import {forTheSuperuser} from './cards.js';
import {badge, bar, byId, emptyState, html, show, table} from './dom.js';
import {count, exact, plural, sentence, size, span, visible} from './format.js';

/**
 * @typedef {import('./api.js').Datanode} Datanode
 * @typedef {import('./api.js').DatanodeSummary} DatanodeSummary
 * @typedef {import('./api.js').Overview} Overview
 */

const MAX_ROWS = 200;
const BY_NUMBERS = new Intl.Collator('en', {numeric: true});

/** @param {DatanodeSummary} summary */
export const hasDatanodes = ({live, dead, decommissioned, troubles}) =>
  live + dead + decommissioned + troubles.missing > 0;

/** @param {DatanodeSummary} summary */
function badgesOf({troubles, has_surveyed: hasSurveyed, unknown_replicas: unknown}) {
  /** @type {['warn' | 'bad', number, string][]} */
  const kinds = [
    ['bad', troubles.missing, 'missing'],
    ['warn', troubles.corrupt, 'with a corrupt replica'],
    ['warn', troubles.under_replicated, 'under-replicated'],
    ['warn', troubles.misplaced, 'in one rack'],
  ];
  const badges = kinds.filter(([, blocks]) => blocks > 0)
    .map(([tone, blocks, words]) => badge(tone, `${plural(blocks, 'block')} ${words}`));

  if (badges.length === 0 && hasSurveyed) badges.push(badge('good', 'All blocks are healthy'));
  if (unknown > 0) badges.push(badge('plain', plural(unknown, 'unknown replica')));
  return badges;
}

/** @param {Overview} overview */
export function showDatanodeSummary({datanodes: summary}) {
  const {live, dead, usage} = summary;

  byId('datanodes-card').hidden = !hasDatanodes(summary);
  show('datanodes-note', ...badgesOf(summary).flatMap((each) => [each, ' ']),
    `${exact(live)} live, ${exact(dead)} dead · ${size(usage.remaining)} free of ${size(usage.capacity)}`);
}

/**
 * @param {Datanode} datanode
 * @param {number} nowMs
 */
function stateOf(datanode, nowMs) {
  const {is_live: isLive, service, heard_ms: heardMs, failed_volumes: failed} = datanode;

  if (service === 'DECOMMISSIONED') return {tone: 'plain', text: 'Decommissioned'};
  if (!isLive) return {tone: 'bad', text: heardMs > 0 ? `Dead for ${span(nowMs - heardMs)}` : 'Dead'};
  if (service === 'DECOMMISSIONING') return {tone: 'warn', text: 'Decommissioning'};
  return failed > 0 ? {tone: 'warn', text: plural(failed, 'failed volume')} : {tone: 'good', text: 'Live'};
}

/**
 * Those that need a look come first.
 * @param {{datanodes: Datanode[], more: boolean} | Refusal} answer
 * @param {Overview} overview
 */
export function showDatanodes(answer, {now_ms: nowMs, user}) {
  if (answer instanceof Refusal) {
    show('datanodes', answer.code === 'DENIED' ? forTheSuperuser(user) :
      emptyState('These cannot be listed', sentence(answer.message)));
    return;
  }
  const tones = ['bad', 'warn', 'good', 'plain'];
  const rows = answer.datanodes.map((datanode) => ({
    ...datanode, ...stateOf(datanode, nowMs), name: `${datanode.host}:${datanode.transfer_port}`,
  })).sort((a, b) => tones.indexOf(a.tone) - tones.indexOf(b.tone) || BY_NUMBERS.compare(a.name, b.name));

  show('datanodes', table([
    {title: 'DataNode', kind: 'name', cell: ({name}) => html('b', {}, visible(name))},
    {title: 'Rack', kind: 'quiet optional', cell: ({rack}) => visible(rack)},
    {title: 'State', cell: ({tone, text}) => html('span', {class: `state ${tone}`}, text)},
    {title: 'Full', kind: 'optional', cell: ({usage}) =>
      (usage.capacity > 0 ? bar(Math.max(0, 1 - usage.remaining / usage.capacity)) : '')},
    {title: 'Free', kind: 'number', cell: ({usage}) => size(usage.remaining)},
    {title: 'Replicas', kind: 'number optional', cell: ({replicas}) => count(replicas)},
  ], rows.slice(0, MAX_ROWS)),
  answer.more || rows.length > MAX_ROWS ?
    emptyState('There are more', html('code', {}, 'cairn admin datanodes'), ' lists them all.') : '');
}
