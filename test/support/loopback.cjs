// Preloaded into the tests: refuses any host but loopback, before a name is looked up or a packet is sent.

const dgram = require("node:dgram");
const dns = require("node:dns");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const net = require("node:net");
const { basename } = require("node:path");

const LOOPBACK = new net.BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

/** Node takes no host to mean localhost. */
function isLoopback(host) {
  if (!host || host === "localhost") return true;
  const family = net.isIP(host);
  return family !== 0 && LOOPBACK.check(host, `ipv${family}`);
}

const refusal = (host) =>
  Object.assign(new Error(`Tests may reach only loopback, not ${host}.`), { code: "ERR_NOT_LOOPBACK" });

/** Puts `check(args)` before a method. Where it gives an error, `fail` answers in the method's place. */
function guard(owner, name, check, fail) {
  const original = owner[name];
  function guarded(...args) {
    const error = check(args);
    return error ? fail.call(this, error, args) : original.apply(this, args);
  }
  // util.promisify reads symbols of dns.lookup.
  owner[name] = Object.defineProperties(guarded, Object.getOwnPropertyDescriptors(original));
}

const unlessLoopback = (host) => (isLoopback(host) ? undefined : refusal(host));

function callBack(error, args) {
  if (typeof args.at(-1) !== "function") throw error;
  process.nextTick(args.at(-1), error);
}

/** HTTP, HTTP/2, TLS and fetch all connect through this one method. */
function guardTcp() {
  function check(args) {
    // net.connect hands over its arguments as one array.
    const [first, second] = args.flat();
    if (typeof first === "object") return first?.path ? undefined : unlessLoopback(first?.host);
    return typeof second === "string" ? unlessLoopback(second) : undefined;
  }
  guard(net.Socket.prototype, "connect", check, function (error) {
    // Writes then wait, and the error comes as that of any failed connection does.
    this.connecting = true;
    setImmediate(() => this.destroy(error));
    return this;
  });
}

function guardUdp() {
  const check = (args) => unlessLoopback(args.slice(1).find((arg) => typeof arg === "string"));
  for (const name of ["connect", "send"]) guard(dgram.Socket.prototype, name, check, callBack);
}

function guardDns() {
  for (const [api, fail] of [
    [dns, callBack],
    [dns.promises, (error) => Promise.reject(error)],
  ]) {
    // Looking up an address asks nobody, and a server does it to listen.
    guard(api, "lookup", ([host]) => (net.isIP(host) ? undefined : unlessLoopback(host)), fail);
    guard(api, "lookupService", ([host]) => unlessLoopback(host), fail);
    // These ask a name server, whatever the name.
    for (const name of Object.keys(api).filter((key) => /^(resolve|reverse)/.test(key))) {
      for (const owner of [api, api.Resolver.prototype]) guard(owner, name, ([host]) => refusal(host), fail);
    }
  }
}

/** npm needs its registry, to install the package and to fetch DuckDB's binding. The scripts that it runs do not. */
function isNpm(script) {
  return script !== undefined && fs.existsSync(script) && basename(fs.realpathSync(script)) === "npm-cli.js";
}

if (!isNpm(process.argv[1])) {
  guardTcp();
  guardUdp();
  guardDns();
  syncBuiltinESMExports();
}

// Child processes, and threads with an execArgv of their own, inherit the guard through the environment.
const preload = `--require ${JSON.stringify(__filename)}`;
const options = process.env.NODE_OPTIONS ?? "";
if (!options.includes(preload)) process.env.NODE_OPTIONS = `${preload} ${options}`.trim();

module.exports = { isLoopback };
