// Figures and names, as people read them.

const THREE_DIGITS = new Intl.NumberFormat('en', {maximumSignificantDigits: 3});

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;

  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  return THREE_DIGITS.format(value) + units[unit];
}

/** @param {number} value */
export const exact = (value) => value.toLocaleString('en');

/** @param {number} value */
export const count = (value) => scaled(value, 1000, ['', 'k', 'M', 'B']);

/** @param {number} bytes */
export const size = (bytes) =>
  scaled(bytes, 1024, [' B', ' KiB', ' MiB', ' GiB', ' TiB', ' PiB', ' EiB']);

/** @param {number} us */
export const latency = (us) => scaled(us, 1000, [' µs', ' ms', ' s']);

/**
 * @param {number} value
 * @param {string} one
 * @param {string} many
 */
export const plural = (value, one, many = `${one}s`) =>
  `${exact(value)} ${value === 1 ? one : many}`;

/** @param {number} ms */
export function span(ms) {
  const seconds = Math.floor(Math.max(ms, 0) / 1000);

  if (seconds < 120) return `${seconds} s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 2 * 86400) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86400)} days`;
}

/** @param {number} timeMs */
export const clock = (timeMs) => new Date(timeMs).toLocaleTimeString('en-GB');

/**
 * The time of day, with the date unless that is today's.
 * @param {number} timeMs
 */
export function moment(timeMs) {
  const date = new Date(timeMs);

  if (date.toDateString() === new Date().toDateString()) return clock(timeMs);
  return `${date.toLocaleDateString('en-GB', {dateStyle: 'medium'})}, ${clock(timeMs)}`;
}

/** @param {string} words */
export const sentence = (words) => `${words.replace(/^the /, 'The ')}.`;

/**
 * Users' text, with escapes for what would be unseen or would reorder the text around it.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/[\\\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (character) => {
    const code = character.charCodeAt(0);
    if (character === '\\') return '\\\\';
    return code < 0x80 ?
      `\\x${code.toString(16).padStart(2, '0')}` :
      `\\u${code.toString(16).padStart(4, '0')}`;
  });
}
