// The summary, and the cards that are plain tables.
import {Refusal} from './api.js';
import {badge, bar, emptyState, html, show, table} from './dom.js';
import {count, exact, latency, moment, plural, sentence, size, span, visible} from './format.js';

/** @typedef {import('./api.js').Overview} Overview */

/** @param {string} text */
const command = (text) => html('code', {}, text);

/** @param {string} user */
export const forTheSuperuser = (user) => emptyState('For the superuser', `You are ${visible(user)}.`);

/** @param {Overview} overview */
export function showSummary({status, totals, disk, trend, last_failover_ms: sinceMs, now_ms: nowMs}) {
  const {reads = 0, writes = 0, edits = 0} = trend[trend.length - 1] || {};
  const tenure = status.active_id !== '' && sinceMs > 0 ? `for ${span(nowMs - sinceMs)}, in ` : '';
  const figures = [
    ['Active node', status.active_id || 'None', `${tenure}epoch ${status.epoch}`],
    ['Operations a second', count(reads + writes), `on ${status.id}`],
    ['Edits a second', count(edits), `at txid ${exact(status.applied_txid)}`],
    ['Files', count(totals.files), `in ${plural(totals.directories, 'directory', 'directories')}`],
    ['Space', size(totals.bytes), 'in all files'],
    disk === null ? ['Disk free', '–', 'not known'] :
      ['Disk free', size(disk.free_bytes), `of ${size(disk.total_bytes)} on ${status.id}`],
  ];

  show('summary', ...figures.map(([title, figure, note]) => html('div', {},
    html('dt', {}, title), html('dd', {class: 'figure'}, figure), html('dd', {}, note))));
}

/** @param {Overview} overview */
export function showOperations({operations}) {
  if (operations.length === 0) {
    show('operations', emptyState('No requests yet', 'Most go to the active node.'));
    return;
  }
  show('operations', table([
    {title: 'Operation', kind: 'name', cell: (operation) => operation.name},
    {title: 'Calls', kind: 'number', cell: (operation) => count(operation.count)},
    {title: 'Errors', kind: 'number', cell: (operation) => count(operation.errors)},
    {title: 'Mean', kind: 'number', cell: (operation) => latency(operation.mean_us)},
    {title: '99% within', kind: 'number', cell: (operation) => latency(operation.p99_us)},
  ], [...operations].sort((a, b) => b.count - a.count)));
}

/** @param {Overview} overview */
export function showUsers({users, user}) {
  if (users === null) {
    show('users', forTheSuperuser(user));
  } else if (users.length === 0) {
    show('users', emptyState('Nobody is busy here', 'Most requests go to the active node.'));
  } else {
    const whole = users.reduce((sum, {rate}) => sum + rate, 0) || 1;
    show('users', table([
      {title: 'User', kind: 'name', cell: ({name}) => visible(name)},
      {title: 'Share', cell: ({rate}) => bar(rate / whole)},
      {title: 'Requests a second', kind: 'number', cell: ({rate}) => count(rate)},
    ], users));
  }
}

/** @param {Overview} overview */
export function showCheckpoints({checkpoints, now_ms: nowMs}) {
  const {images, is_running: isRunning, is_overdue: isOverdue} = checkpoints;

  show('checkpoints-note',
    isOverdue ? badge('bad', 'Overdue') : '', isRunning ? badge('accent', 'Writing') : '',
    ` ${size(checkpoints.unimaged_bytes)} of log ${images.length > 0 ? 'since the newest' : 'so far'}`);
  if (images.length === 0) {
    show('checkpoints', emptyState('No image yet',
      'The node writes one as its log grows, or on ', command('cairn admin checkpoint'), '.'));
    return;
  }
  show('checkpoints', table([
    {title: 'Written', cell: (image) => moment(image.time_ms)},
    {title: 'Age', kind: 'quiet', cell: (image) => span(nowMs - image.time_ms)},
    {title: 'Txid', kind: 'number', cell: (image) => exact(image.txid)},
    {title: 'Size', kind: 'number', cell: (image) => size(image.bytes)},
  ], images));
}

/**
 * @param {{subscriptions: import('./api.js').Subscription[]} | Refusal} answer
 * @param {number} nowMs
 */
export function showSubscriptions(answer, nowMs) {
  const subscriptions = answer instanceof Refusal ? [] : answer.subscriptions;

  show('subscriptions-note', subscriptions.length > 0 ? 'every node keeps the log for these' : '');
  if (answer instanceof Refusal) {
    show('subscriptions', emptyState('These cannot be listed', sentence(answer.message)));
  } else if (subscriptions.length === 0) {
    show('subscriptions', emptyState('None that you may see',
      'The superuser makes one with ', command('cairn admin subscription create'), '.'));
  } else {
    show('subscriptions', table([
      {title: 'Name', kind: 'name', cell: ({name, path}) =>
        html('b', {}, visible(name), html('small', {}, ` ${visible(path)}`))},
      {title: 'User', kind: 'quiet optional', cell: ({user}) => visible(user)},
      {title: 'Heard', cell: ({expired, heard_ms: heardMs}) =>
        (expired ? badge('bad', 'Expired') : `${span(nowMs - heardMs)} ago`)},
      {title: 'Lag', kind: 'number', cell: ({lag_txids: lag}) => plural(lag, 'edit')},
    ], subscriptions));
  }
}
