
/**
 * Alters a function's answer. git cadence adds this to a scratch copy of the file, which may be TypeScript.
 * @param {string} how @param {any} value @param {number} depth @returns {any}
 */
function cadenceAlter(how, value, depth = 0) {
  const isFirst = how === 'wrong';
  const inner = (/** @type {any} */ item) => cadenceAlter(how, item, depth + 1);
  if (typeof value?.then === 'function') return value.then((/** @type {any} */ it) => cadenceAlter(how, it, depth));
  if (how === 'discard') return undefined;
  if (depth > 3) return value;
  if (value === undefined || value === null) return depth ? value : 'wrong';
  switch (typeof value) {
    case 'boolean':
      return !value;
    case 'number':
      return Number.isFinite(value) ? (isFirst ? value + 1 : value * 3 + 100) : 1;
    case 'bigint':
      return value + BigInt(1);
    case 'string': {
      const shifted = value.replace(/[a-z0-9]/gi, (c) => (/\d/.test(c) ? String((+c + 1) % 10) : c === 'x' ? 'y' : 'x'));
      return isFirst && shifted !== value ? shifted : value + 'x';
    }
    case 'function':
      return depth ? value : new Proxy(value, { apply: (...call) => cadenceAlter(how, Reflect.apply(...call)) });
    case 'symbol':
      return value;
  }
  // A test runner may make values in another realm, where `instanceof` would not know them.
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind === 'Array') {
    const items = isFirst ? value.map(inner) : value.concat(value.slice(0, 1).map(inner));
    return items.length ? items : ['wrong'];
  }
  if (kind === 'Date') return new Date(+value + 34563661000);
  if (kind === 'RegExp') return /wrong/;
  if (kind === 'Set') return new Set(cadenceAlter(how, Array.from(value), depth));
  if (kind === 'Map') return new Map(Object.entries(cadenceAlter(how, Object.fromEntries(value), depth)));
  if (kind === 'Uint8Array' && value.length) return value.map((/** @type {number} */ byte) => byte + 1);
  const keys = kind === 'Error' ? ['message', ...Object.keys(value)] : Object.keys(value);
  const prototype = Object.getPrototypeOf(value);
  const isPlain = !prototype || !Object.getPrototypeOf(prototype);
  if (isPlain && (!isFirst || !keys.length)) {
    return Object.fromEntries(keys.length ? keys.map((key) => [key + 'x', value[key]]) : [['wrong', 1]]);
  }
  if (isPlain) return Object.fromEntries(keys.map((key) => [key, inner(value[key])]));
  if (depth) return value;
  // An instance may have private fields, which a copy would lack.
  return new Proxy(value, {
    get(target, key) {
      const member = target[key];
      if (key === 'constructor') return member;
      return typeof member === 'function' ? (/** @type {any[]} */ ...args) => inner(member.apply(target, args)) : inner(member);
    },
  });
}
