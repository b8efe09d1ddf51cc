// The namespace browser: one directory, as a treemap and a table. Its path is the URL's fragment.
import {Refusal, getDirectory} from './api.js';
import {bar, byId, emptyState, html, show, table} from './dom.js';
import {exact, plural, sentence, size, visible} from './format.js';
import {squarify} from './treemap.js';

/**
 * @typedef {import('./api.js').Directory} Directory
 * @typedef {import('./api.js').Entry} Entry
 * @typedef {import('./api.js').Totals} Totals
 */

const RETRY_MS = 1000;
const MAX_TILES = 40;
const COLOURS = 8;
const LABEL_ROOM = {width: 44, top: 12, line: 15};
/** @type {Record<string, string>} */
const REFUSAL_TITLES = {DENIED: 'You may not see this', NOT_FOUND: 'There is nothing here'};

/** @returns {string[]} */
function namesInUrl() {
  return location.hash.slice(1).split('/').filter((name) => name !== '').map((name) => {
    try {
      return decodeURIComponent(name);
    } catch (_) {
      return name;
    }
  });
}

/** @param {string[]} names */
const linkTo = (names) => `#/${names.map(encodeURIComponent).join('/')}`;

/**
 * @param {Entry} entry
 * @returns {Totals | undefined}
 */
function totalsOf(entry) {
  return entry.type === 'DIRECTORY' ? entry.totals : {files: 1, directories: 0, bytes: entry.length};
}

/** @param {Totals} totals */
const figuresOf = (totals) => [size(totals.bytes), plural(totals.files, 'file')];

export class Browser {
  constructor() {
    /** @type {string[]} */
    this.names = [];
    /** @type {Directory | null} */
    this.directory = null;
    /** @type {'bytes' | 'files'} */
    this.measure = 'bytes';
    this.loads = 0;

    window.addEventListener('hashchange', () => {
      byId('crumbs').focus({preventScroll: true});
      this.load();
    });
    byId('refresh').addEventListener('click', () => this.load());
    byId('more').addEventListener('click', () =>
      this.load(this.directory === null ? [] : this.directory.entries));
    byId('measure').addEventListener('change', ({target}) => {
      this.measure = /** @type {HTMLInputElement} */ (target).value === 'files' ? 'files' : 'bytes';
      this.draw();
    });
    new ResizeObserver(() => this.draw()).observe(byId('treemap'));
  }

  /** @param {Entry[]} earlier The entries to go on from. */
  async load(earlier = []) {
    const load = ++this.loads;
    const names = namesInUrl();
    const after = earlier.length > 0 ? earlier[earlier.length - 1].name : '';

    byId('browser').setAttribute('aria-busy', 'true');
    const page = await getDirectory(`/${names.join('/')}`, after);
    if (load !== this.loads) return;
    byId('browser').removeAttribute('aria-busy');
    this.names = names;
    this.drawCrumbs();
    if (page instanceof Refusal) {
      this.say(REFUSAL_TITLES[page.code] || 'This cannot be listed', sentence(page.message));
      if (page.isTransient) setTimeout(() => load === this.loads && this.load(earlier), RETRY_MS);
    } else if (earlier.length + page.entries.length === 0) {
      this.say('This directory is empty', 'What is put here will be shown by size.');
    } else {
      this.directory = {...page, entries: [...earlier, ...page.entries]};
      this.draw();
    }
  }

  /**
   * @param {string} title
   * @param {string} details
   */
  say(title, details) {
    this.directory = null;
    byId('browser').hidden = true;
    show('usage');
    show('browser-state', emptyState(title, details));
  }

  /** @param {Entry} entry */
  weigh(entry) {
    const totals = totalsOf(entry);
    return totals === undefined ? 0 : totals[this.measure];
  }

  /**
   * The listing of a file is its own inode, with no name.
   * @param {Entry} entry
   */
  label(entry) {
    return visible(entry.name || this.names[this.names.length - 1]);
  }

  drawCrumbs() {
    show('crumbs', html('a', {href: '#/', 'aria-label': 'The root'}, '/'),
      ...this.names.map((name, i) =>
        html('a', {href: linkTo(this.names.slice(0, i + 1))}, visible(name))));
  }

  draw() {
    if (this.directory === null) return;
    const {totals, more} = this.directory;
    const entries = [...this.directory.entries].sort((a, b) => this.weigh(b) - this.weigh(a));
    const known = entries.reduce((sum, entry) => sum + this.weigh(entry), 0);
    const whole = more && totals !== undefined ? Math.max(totals[this.measure], known) : known;

    byId('browser').hidden = false;
    byId('more').hidden = !more;
    show('browser-state');
    show('usage', totals === undefined ? '' : figuresOf(totals).join(' · '));
    this.drawTreemap(entries, whole);
    this.drawTable(entries, whole);
  }

  /**
   * The table has the same links, so the keyboard passes over these.
   * @param {Entry | null} entry Null for all that have no tile of their own.
   * @param {import('./treemap.js').Box} box
   * @param {number} rank
   */
  tile(entry, {x, y, width, height}, rank) {
    const totals = entry === null ? undefined : totalsOf(entry);
    const label = entry === null ? 'All the rest' : this.label(entry);
    const figures = totals === undefined ? [] : figuresOf(totals);
    const lines = [label, ...this.measure === 'bytes' ? figures : figures.reverse()];
    const room = width < LABEL_ROOM.width ? 0 : (height - LABEL_ROOM.top) / LABEL_ROOM.line;
    const attributes = {
      class: `tile ${entry === null ? 'rest' : `colour-${rank % COLOURS}`}`,
      style: `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`,
      title: lines.join('\n'),
    };
    const text = lines.slice(0, Math.max(room, 0)).map((line, i) => html(i > 0 ? 'span' : 'b', {}, line));

    if (entry === null || entry.type !== 'DIRECTORY') return html('div', attributes, ...text);
    const href = linkTo([...this.names, entry.name]);
    return html('a', {...attributes, href, tabindex: -1}, ...text);
  }

  /**
   * @param {Entry[]} entries The heaviest first.
   * @param {number} whole
   */
  drawTreemap(entries, whole) {
    const {clientWidth: width, clientHeight: height} = byId('treemap');
    const heaviest = entries.slice(0, MAX_TILES).map((entry) => ({entry, weight: this.weigh(entry)}));
    const rest = {entry: null, weight: heaviest.reduce((left, {weight}) => left - weight, whole)};
    const parts = [...heaviest, rest]
      .filter(({weight}) => weight > whole / (width * height))
      .sort((a, b) => b.weight - a.weight);
    const boxes = squarify(parts.map(({weight}) => weight), {x: 0, y: 0, width, height});

    if (parts.length > 0) {
      show('treemap', ...parts.map(({entry}, i) => this.tile(entry, boxes[i], i)));
    } else {
      const what = this.measure === 'bytes' ? 'space' : 'files';
      show('treemap', emptyState('Nothing to draw', `What you can measure here holds no ${what}.`));
    }
  }

  /** @param {Entry} entry */
  nameCell(entry) {
    const label = this.label(entry);

    if (entry.type === 'DIRECTORY') {
      return html('a', {class: 'folder', href: linkTo([...this.names, entry.name]), title: label}, label);
    }
    const title = entry.type === 'SYMLINK' ? `${label} → ${visible(entry.target)}` : label;
    return html('span', {class: 'file', title}, title);
  }

  /**
   * @param {Entry[]} entries
   * @param {number} whole
   */
  drawTable(entries, whole) {
    /** @type {(format: (totals: Totals) => string) => (entry: Entry) => Node | string} */
    const figure = (format) => (entry) => {
      const totals = totalsOf(entry);
      const title = 'You may not read all of it, or it took too long to measure';
      return totals === undefined ? html('span', {title}, '–') : format(totals);
    };

    show('entries', table([
      {title: 'Name', kind: 'name', cell: (entry) => this.nameCell(entry)},
      {title: 'Owner', kind: 'quiet optional', cell: (entry) => visible(entry.owner)},
      {title: 'Share', kind: 'optional', cell: (entry) => bar(this.weigh(entry) / (whole || 1))},
      {title: 'Space', kind: 'number', cell: figure(({bytes}) => size(bytes))},
      {title: 'Files', kind: 'number', cell: figure(({files}) => exact(files))},
    ], entries));
  }
}
