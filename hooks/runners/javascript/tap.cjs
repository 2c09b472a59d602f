// @ts-check
// Keeps a copy of what each test file prints under tap, which starts a process for each and reads TAP from it.
'use strict';

const { appendFileSync } = require('node:fs');
const path = require('node:path');
const { claim, declaring, entry } = require('./shared.cjs');

module.exports = () => {
  if (process.env.TAP_CHILD_ID === undefined || !entry || entry.includes('node_modules')) return;
  if (declaring()?.includes(entry) === false) {
    console.log('TAP version 13\n1..0 # SKIP another file is wanted');
    process.exit(0);
  }
  const copy = path.join(__dirname, 'tap', String(process.pid));
  appendFileSync(copy, `${entry}\n`);
  claim();
  const { write } = process.stdout;
  process.stdout.write = function (/** @type {any[]} */ ...args) {
    appendFileSync(copy, args[0]);
    return write.apply(this, /** @type {any} */ (args));
  };
};
