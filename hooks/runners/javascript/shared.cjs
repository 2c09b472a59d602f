// @ts-check
// What the listeners for all the runners share. It lies in the run's private folder, beside the logs.
'use strict';

const { EventEmitter } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const url = require('node:url');

const TEST_FILE = /\.(test|spec)\.[cm]?[jt]sx?$/;
const entry = process.argv[1] && fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : '';
const logFile = path.join(__dirname, 'events', `${process.pid}-${process.hrtime.bigint()}`);
// Tests replace these with mocks.
const { appendFileSync, realpathSync } = fs;
const { stringify } = JSON;

/** @param {string} runner @param {string} event @param {object} [fields] */
function log(runner, event, fields) {
  /** @type {(key: string, value: unknown) => unknown} Half a surrogate pair is not valid UTF-8. */
  const wellFormed = (_, value) => (typeof value === 'string' ? Buffer.from(value).toString() : value);
  appendFileSync(logFile, `${stringify({ runner, event, ...fields }, wellFormed)}\n`);
}

/** From here on, a runner that this process starts belongs to a test. */
function claim() {
  process.env.CADENCE_RUN = 'nested';
  const options = process.env.NODE_OPTIONS;
  if (options) process.env.NODE_OPTIONS = options.replace(/--require "[^"]*cadence-run-[^"]*" ?/g, '');
}


/** @param {string} name @returns {string[] | undefined} A list that exists only while some tests are to run alone. */
function selection(name) {
  const list = path.join(__dirname, 'only', name);
  return fs.existsSync(list) ? JSON.parse(fs.readFileSync(list, 'utf8')) : undefined;
}

/** @returns {string[] | undefined} The files that declare the wanted tests. */
const declaring = () => selection('js.json');

/** @returns {string[] | undefined} The only files that need to run, if each is surely run under its own name. */
const wanted = () => (declaring()?.every((file) => TEST_FILE.test(file)) ? declaring() : undefined);

/** Takes the flags that would keep the runner waiting for edits off its command line. @param {RegExp} flag */
function runOnce(flag) {
  process.argv = process.argv.filter((arg, at) => at < 2 || !flag.test(arg));
}

/** @returns {{file?: string, line?: number}} The project's code that is calling into the runner. */
function callSite() {
  for (const [, name, line] of String(new Error().stack).matchAll(/^\s*at (?:.*\()?(.+?):(\d+):\d+\)?$/gm)) {
    if (!/^node:|node_modules|cadence-run-/.test(name)) return { file: toPath(name), line: Number(line) };
  }
  return {};
}

/**
 * Has `listener` hear each event of each emitter, for a runner that offers no way to add a reporter.
 * @param {(emitter: any, type: string, ...args: any[]) => void} listener
 */
function onEveryEvent(listener) {
  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function (/** @type {any} */ type, /** @type {any[]} */ ...args) {
    listener(this, type, ...args);
    return emit.call(this, type, ...args);
  };
}

/**
 * Calls `listener` once, with what a file of a package has loaded, for a runner that any program may start.
 * @param {RegExp} loader The path of the file that loads it. @param {RegExp} request @param {(loaded: any) => void} listener
 */
function onLoad(loader, request, listener) {
  const Module = /** @type {any} */ (require('node:module'));
  const load = Module._load;
  let isWaiting = true;
  Module._load = function (/** @type {string} */ name, /** @type {any} */ parent, /** @type {unknown[]} */ ...rest) {
    const loaded = load.call(this, name, parent, ...rest);
    if (isWaiting && request.test(name) && loader.test(String(parent?.filename).replace(/\\/g, '/'))) {
      isWaiting = false;
      if (process.env.CADENCE_RUN === path.basename(__dirname)) listener(loaded);
    }
    return loaded;
  };
}

/**
 * Logs the first error that the process prints, if it fails before `hasStarted` holds. These runners load every test
 * file first, so that one which does not load stops them all.
 * @param {string} runner @param {() => boolean} hasStarted
 */
function logFailedStart(runner, hasStarted) {
  let detail = '';
  const note = (/** @type {unknown} */ text) => (detail ||= /\b\w*Error\b.*/.exec(String(text))?.[0] ?? '');
  const { write } = process.stderr;
  process.stderr.write = function (/** @type {any[]} */ ...args) {
    if (!hasStarted()) note(args[0]);
    return write.apply(this, /** @type {any} */ (args));
  };
  process.on('uncaughtExceptionMonitor', note);
  process.on('exit', (code) => code && detail && !hasStarted() && log(runner, 'broken', { detail }));
}

/**
 * Describes a failure. An error that an assertion did not expect counts as the crash that it is.
 * @param {string} message @param {string} stack
 */
function describeFailure(message, stack) {
  const unexpected = /(?:Actual|Error) message:[^"\n]*"(.*)"/.exec(message);
  const isCrash = unexpected || /^(?!Assert)\w*Error\b(?!: (\W|\d+m)*(expect|assert))/.test(stack);
  return { detail: unexpected?.[1] ?? message, crash: isCrash && !/\bAssertionError\b/.test(stack) ? stack : undefined };
}

/** @param {string} file */
const toPath = (file) => (file.startsWith('file:') ? url.fileURLToPath(file) : path.resolve(file));


module.exports = {
  TEST_FILE, callSite, claim, declaring, describeFailure, entry, log, logFailedStart, onEveryEvent, onLoad, runOnce, selection, toPath, wanted,
};
