// The members, and what they add up to.
import {badge, html, show, table} from './dom.js';
import {plural, span} from './format.js';

/**
 * @typedef {import('./api.js').Member} Member
 * @typedef {import('./api.js').Status} Status
 */

/** @param {Member} member */
export function memberLink({id, http_address: address}) {
  if (address === '') return id;
  return html('a', {href: `${location.protocol}//${address}/${location.hash}`}, id);
}

/** @param {Status} status */
export function healthBadge({role, active_id: active, members}) {
  const absent = members.filter((member) => !member.is_in_touch).length;

  if (role === 'UNFORMATTED') return badge('warn', 'Not formatted');
  if (active === '') return badge('bad', 'No active node');
  return absent > 0 ? badge('warn', `${plural(absent, 'member')} down`) : badge('good', 'Healthy');
}

/**
 * @param {Member} member
 * @param {Status} status
 */
function roleOf(member, status) {
  if (member.id === status.active_id) return badge('accent', 'Active');
  if (member.duty === 'DUTY_VOTER') return badge('plain', 'Standby');
  return badge('plain', member.duty === 'DUTY_OBSERVER' ? 'Observer' : 'Spare');
}

/**
 * Only an active knows how the members are.
 * @param {Member} member
 * @param {Status} status
 */
function stateOf(member, status) {
  /** @type {(tone: string, text: string) => HTMLElement} */
  const state = (tone, text) => html('span', {class: `state ${tone}`}, text);

  if (status.active_id === '') return state('plain', 'Unknown');
  if (!member.is_in_touch) return state('bad', `Silent for ${span(member.silent_ms)}`);
  if (member.in_maintenance) return state('warn', 'In maintenance');
  if (!member.has_joined || (member.duty === 'DUTY_VOTER' && !member.votes)) {
    return state('warn', 'Catching up');
  }
  return state('good', 'In touch');
}

/** @param {Status} status */
export function showMembers(status) {
  const voters = status.members.filter((member) => member.votes);
  const present = voters.filter((member) => member.is_in_touch);
  /** @param {Member} member */
  const name = (member) => (member.id === status.id ?
    html('b', {}, member.id, html('small', {}, ' this node')) : html('b', {}, memberLink(member)));

  show('members-note', status.active_id === '' ? '' :
    `${present.length} of ${plural(voters.length, 'voter')} in touch`);
  show('members', table([
    {title: 'Node', cell: name},
    {title: 'Role', cell: (member) => roleOf(member, status)},
    {title: 'State', cell: (member) => stateOf(member, status)},
    {title: 'Address', kind: 'quiet optional', cell: (member) => member.address},
    {title: 'Lag', kind: 'number', cell: (member) =>
      (status.active_id === '' ? '–' : plural(member.lag_txids, 'edit'))},
  ], status.members));
}
