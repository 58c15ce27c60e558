// Looks into the process group of a child: who is still in it, and where they listen.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

const LINUX = process.platform === 'linux';
const LISTENING = '0A';

export interface Address {
  host: string;
  port: number;
}

/** A process may end while it is being looked at. */
function orElse<T>(fallback: T, look: () => T): T {
  try {
    return look();
  } catch {
    return fallback;
  }
}

const textOf = (file: string): string => orElse('', () => readFileSync(file, 'latin1'));

/** Zombies are left out, since in a container nobody may reap them. */
function membersOf(group: number): string[] {
  return orElse([], () => readdirSync('/proc')).filter((pid) => {
    const stat = /^\d/.test(pid) ? textOf(`/proc/${pid}/stat`) : '';
    const [state, , itsGroup] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return Number(itsGroup) === group && state !== 'Z';
  });
}

export function isAlive(group: number): boolean {
  return orElse(false, () => process.kill(-group, 0)) && (!LINUX || membersOf(group).length > 0);
}

/** The kernel writes an address as 32-bit words in hexadecimal, each with its bytes reversed. */
function hostOf(hex: string): string {
  const bytes = Buffer.from(hex, 'hex').swap32();
  if (bytes.length === 4) return bytes.join('.');
  if (hex.startsWith('0000000000000000FFFF0000')) return bytes.subarray(12).join('.');
  return new URL(`http://[${bytes.toString('hex').replace(/(.{4})(?=.)/g, '$1:')}]`).hostname;
}

function fromProc(group: number): Address[] {
  const files = membersOf(group).flatMap((pid) =>
    orElse([], () => readdirSync(`/proc/${pid}/fd`)).map((fd) =>
      orElse('', () => readlinkSync(`/proc/${pid}/fd/${fd}`)),
    ),
  );
  const rows = `${textOf('/proc/net/tcp')}${textOf('/proc/net/tcp6')}`
    .split('\n')
    .map((row) => row.trim().split(/\s+/));
  const sockets = rows
    .filter((row) => row[3] === LISTENING)
    .map((row) => {
      const [host = '', port = ''] = (row[1] as string).split(':');
      return { host: hostOf(host), port: Number.parseInt(port, 16), isOwn: files.includes(`socket:[${row[9]}]`) };
    });
  return sockets.flatMap(({ host, port, isOwn }) => {
    if (!isOwn) return [];
    // A socket on every IPv6 address usually takes IPv4 too, but not if another program has that port.
    const isShared = sockets.some((other) => other.port === port && !other.isOwn);
    const everywhere = { '0.0.0.0': ['127.0.0.1'], '[::]': isShared ? ['[::1]'] : ['127.0.0.1', '[::1]'] }[host];
    return (everywhere ?? [host]).map((one) => ({ host: one, port }));
  });
}

async function fromLsof(group: number): Promise<Address[]> {
  const flags = ['-a', '-g', String(group), '-iTCP', '-sTCP:LISTEN', '-nP', '-Ftn'];
  const output = await new Promise<string>((resolve) => execFile('lsof', flags, (_, stdout) => resolve(stdout)));
  return [...output.matchAll(/^tIPv(\d)\nn(.+):(\d+)$/gm)].map(([, version, host = '', port]) => ({
    host: host.replace('*', version === '6' ? '[::1]' : '127.0.0.1'),
    port: Number(port),
  }));
}

/** The addresses at which the group's own processes listen, with hosts as a URL writes them. */
export async function listenersOf(group: number): Promise<Address[]> {
  return LINUX ? fromProc(group) : fromLsof(group);
}
