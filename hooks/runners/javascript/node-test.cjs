// @ts-check
// Listens to `node:test`.
'use strict';

const path = require('node:path');
const { TEST_FILE, claim, describeFailure, entry, log, toPath, wanted } = require('./shared.cjs');

/** @param {(type: string, data: any) => void} listener */
function onNodeTestEvent(listener) {
  const readable = require('node:stream').Readable.prototype;
  const inherited = Object.getPrototypeOf(readable);
  /** @this {object} @param {any[]} args */
  function emit(...args) {
    const isTestEvent = typeof args[0] === 'string' && args[0].startsWith('test:');
    if (isTestEvent && this.constructor.name === 'TestsStream') listener(args[0], args[1]);
    return inherited.emit.apply(this, args);
  }
  Object.defineProperty(readable, 'emit', { value: emit, writable: true, configurable: true });
}

/** Each file's own process logs its tests; the process that starts them logs the files that fail. */
function watchNode() {
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  const flags = `${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`;
  const linesAreTrue = !/tsx|ts-node|loader|register|transform-types/.test(flags);
  let startsFiles = !isChild && process.execArgv.includes('--test') && !/isolation[= ]none/.test(flags);
  if (process.execArgv.includes('--test')) log('node', 'start');
  if (isChild && entry) {
    if (wanted()?.includes(entry) === false) process.exit(0);
    log('node', 'file', { file: entry });
    claim();
  }
  /** @type {string[]} */
  const titles = [];
  /** @type {Map<string, string>} */
  const errors = new Map();

  onNodeTestEvent((type, data) => {
    const file = data?.file ? toPath(data.file) : entry;
    const isFile = data?.nesting === 0 && path.resolve(String(data.name)) === file;
    if (type === 'test:enqueue' && isFile && !isChild && !/isolation[= ]none/.test(flags)) startsFiles = true;
    if (type === 'test:enqueue' && !startsFiles) claim();
    if (type === 'test:stderr' && !errors.has(file)) {
      const error = /^\w*Error\b.*/m.exec(data.message);
      if (error) errors.set(file, error[0]);
    }
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (type !== 'test:pass' && type !== 'test:fail') return;

    const error = data.details?.error;
    const cause = error?.cause?.operator?.startsWith('doesNot') && error.cause.actual?.stack ? error.cause.actual : error?.cause;
    const failure = String(cause?.message ?? error?.message ?? '');
    if (isFile && type === 'test:fail') log('node', 'broken', { file, detail: errors.get(file) ?? failure });
    if (isFile || startsFiles) return;

    const excuse = ['skip', 'todo', 'expectFailure'].find((key) => data[key] !== undefined && data[key] !== false);
    const outcome = excuse ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed';
    const isSuite = data.details?.type === 'suite';
    if (isSuite && outcome === 'passed') return;
    log('node', isSuite ? 'suite' : 'test', {
      file,
      // A wrapper around `test` in a helper module is reported as the place of every test.
      via: file !== entry && entry && !TEST_FILE.test(file) ? entry : undefined,
      line: linesAreTrue ? data.line : undefined,
      path: [...titles.slice(0, data.nesting), data.name],
      outcome,
      ...describeFailure(failure, String(cause?.stack)),
      ...(excuse && { detail: (typeof data[excuse] === 'string' && data[excuse]) || excuse }),
    });
  });
}

module.exports = watchNode;
