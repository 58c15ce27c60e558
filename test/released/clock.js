// Loaded with --import, it sets a command's clock to the time in CLOCK, so that stored files never expire.
const shift = Date.parse(process.env.CLOCK) - Date.now();
const RealDate = Date;
const now = () => RealDate.now() + shift;

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
  get: (target, key) => (key === 'now' ? now : target[key]),
});
