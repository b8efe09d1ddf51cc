// A line chart of the node's recent samples. The legend reads out the newest, or the one that the
// pointer or the arrow keys have chosen.
import {byId, html, show, svg} from './dom.js';
import {clock} from './format.js';

/**
 * @typedef {import('./api.js').Sample} Sample
 * @typedef {import('./api.js').Failover} Failover
 * @typedef {{label: string, key: keyof Sample, style: string}} Series
 *
 * @typedef {object} Axis
 * @property {number[]} ticks
 * @property {(value: number) => number} place From 0 at the bottom to 1; NaN for a gap.
 */

const MARGIN = {left: 56, right: 16, top: 12, bottom: 26};
const SHORTEST_WINDOW_MS = 20000;
const TICK_STEPS_MS = [5000, 10000, 15000, 30000, 60000, 120000];
const TICK_ROOM = 90;

/** @type {(values: number[]) => Axis} */
export function linearAxis(values) {
  const rough = Math.max(...values, 4) / 4;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * ([1, 2, 3, 5].find((factor) => factor * magnitude >= rough) || 10);

  return {ticks: [0, 1, 2, 3, 4].map((i) => i * step), place: (value) => value / (4 * step)};
}

/**
 * 0 is a gap: nothing was timed in that second.
 * @type {(values: number[]) => Axis}
 */
export function logarithmicAxis(values) {
  const powers = values.filter((value) => value > 0).map(Math.log10);
  const low = Math.floor(Math.min(...powers, 2));
  const high = Math.ceil(Math.max(...powers, 4));

  return {
    ticks: Array.from({length: high - low + 1}, (_, i) => 10 ** (low + i)),
    place: (value) => (value > 0 ? (Math.log10(value) - low) / (high - low) : NaN),
  };
}

/**
 * A point between two gaps is a line of no length, which its round cap shows as a dot.
 * @param {number[][]} points
 */
function pathThrough(points) {
  return points.map(([x, y], i) => {
    if (Number.isNaN(y)) return '';
    const point = `${x.toFixed(1)},${y.toFixed(1)}`;
    return i === 0 || Number.isNaN(points[i - 1][1]) ? `M${point}h0` : `L${point}`;
  }).join('');
}

export class Chart {
  /**
   * @param {string} id
   * @param {Series[]} series
   * @param {(values: number[]) => Axis} makeAxis
   * @param {(value: number) => string} format
   */
  constructor(id, series, makeAxis, format) {
    this.element = byId(id);
    this.series = series;
    this.makeAxis = makeAxis;
    this.format = format;
    /** @type {Sample[]} */
    this.samples = [];
    /** @type {Failover[]} */
    this.failovers = [];
    /** @type {number | null} */
    this.cursorX = null;

    this.element.addEventListener('pointermove', (event) =>
      this.point(event.clientX - this.element.getBoundingClientRect().left));
    this.element.addEventListener('pointerleave', () => this.point(null));
    this.element.addEventListener('blur', () => this.point(null));
    this.element.addEventListener('keydown', (event) => this.onKey(event));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  get right() {
    return this.element.clientWidth - MARGIN.right;
  }

  get bottom() {
    return this.element.clientHeight - MARGIN.bottom;
  }

  get newest() {
    return this.samples[this.samples.length - 1];
  }

  get windowMs() {
    return Math.max(this.newest.time_ms - this.samples[0].time_ms, SHORTEST_WINDOW_MS);
  }

  /** @param {number} timeMs */
  x(timeMs) {
    return this.right - (this.right - MARGIN.left) * (this.newest.time_ms - timeMs) / this.windowMs;
  }

  /** @param {number} place */
  y(place) {
    return this.bottom - place * (this.bottom - MARGIN.top);
  }

  /**
   * @param {Sample[]} samples
   * @param {Failover[]} failovers
   */
  update(samples, failovers) {
    this.samples = samples;
    this.failovers = failovers;
    this.draw();
  }

  /** @param {number | null} x */
  point(x) {
    this.cursorX = x;
    this.draw();
  }

  chosenIndex() {
    const x = this.cursorX === null ? this.right : this.cursorX;
    const distances = this.samples.map((sample) => Math.abs(this.x(sample.time_ms) - x));

    return distances.indexOf(Math.min(...distances));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const step = Number(event.key === 'ArrowRight') - Number(event.key === 'ArrowLeft');
    const sample = this.samples[this.chosenIndex() + step];

    if (event.key === 'Escape') this.point(null);
    else if (step !== 0 && sample !== undefined) this.point(this.x(sample.time_ms));
  }

  /** @param {Axis} axis */
  grid(axis) {
    return axis.ticks.flatMap((tick) => {
      const y = Math.round(this.y(axis.place(tick))) + 0.5;
      return [
        svg('line', {class: 'grid', x1: MARGIN.left, x2: this.right, y1: y, y2: y}),
        svg('text', {x: MARGIN.left - 8, y: y + 4, 'text-anchor': 'end'}, this.format(tick)),
      ];
    });
  }

  times() {
    const roomMs = this.windowMs * TICK_ROOM / (this.right - MARGIN.left);
    const stepMs = TICK_STEPS_MS.find((ms) => ms >= roomMs) || roomMs;
    const endMs = this.newest.time_ms - roomMs / 6;

    return Array.from({length: Math.ceil(this.windowMs / stepMs)},
      (_, i) => endMs - endMs % stepMs - i * stepMs)
      .filter((timeMs) => this.x(timeMs) >= MARGIN.left + TICK_ROOM / 4)
      .map((timeMs) => svg('text',
        {x: this.x(timeMs), y: this.bottom + 18, 'text-anchor': 'middle'}, clock(timeMs)));
  }

  /**
   * @param {Series} series
   * @param {Axis} axis
   */
  line({key, style}, axis) {
    const points = this.samples.map((at) => [this.x(at.time_ms), this.y(axis.place(at[key]))]);
    const path = pathThrough(points);
    const area = style.includes('filled') ? `${path}V${this.bottom}H${points[0][0]}Z` : '';

    return svg('g', {class: style},
      svg('path', {class: 'area', d: area}), svg('path', {class: 'line', d: path}));
  }

  /**
   * @param {string} style
   * @param {number} timeMs
   * @param {string} label
   */
  mark(style, timeMs, label) {
    const x = Math.min(this.x(timeMs), this.right);

    return svg('g', {class: style},
      svg('line', {x1: x, x2: x, y1: 0, y2: this.bottom}),
      svg('text', {x: x - 5, y: 9, 'text-anchor': 'end'}, label));
  }

  draw() {
    if (this.samples.length === 0) return;
    const values = this.series.flatMap(({key}) => this.samples.map((at) => at[key]));
    const axis = this.makeAxis(values);
    const chosen = this.samples[this.chosenIndex()];
    const marks = this.failovers
      .filter(({from, time_ms: timeMs}) => from !== '' && this.x(timeMs) >= MARGIN.left)
      .map((failover) => this.mark('failover', failover.time_ms, `→ ${failover.to}`));

    if (values.every((value) => value === 0)) {
      marks.push(svg('text', {class: 'idle', x: '52%', y: this.y(0.62)}, 'No requests here lately'));
    }
    if (this.cursorX !== null) marks.push(this.mark('cursor', chosen.time_ms, clock(chosen.time_ms)));
    show(this.element.id, svg('svg', {},
      ...this.grid(axis), ...this.times(),
      ...this.series.map((series) => this.line(series, axis)), ...marks));
    show(`${this.element.id}-legend`, ...this.series.map(({label, key, style}) =>
      html('span', {class: style}, `${label} `,
        html('b', {}, Number.isNaN(axis.place(chosen[key])) ? '–' : this.format(chosen[key])))));
  }
}
