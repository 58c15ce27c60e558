import { provedEras } from '../model/eras.ts';
import type { Evidence } from '../model/evidence.ts';
import { refusesEra, viewOf } from '../protocol/view.ts';

/** Each era that was proved, with its revision. Empty if there is none. */
export const eraNames = (evidence: Evidence): string =>
  provedEras(evidence)
    .map(({ chosen, revision }) => `${chosen} ${revision ?? ''}`.trim())
    .join(' and ');

/** What the run shows of the era that it did not test. */
function otherEra({ era, secondEra, exchanges, job }: Evidence): string | undefined {
  if (secondEra?.chosen) return undefined;
  const [name, method] = era?.chosen === 'modern' ? ['legacy', 'initialize'] : ['modern', 'server/discover'];
  const openings = exchanges
    .filter(({ purpose, link, retried }) => purpose === 'era' && !link && !retried)
    .map((exchange) => viewOf(exchange))
    .filter((view) => view.method === method);
  if (openings.length > 0 && openings.every(refusesEra)) return `${name} is not served`;
  const isServed = name === 'legacy' && openings.some(({ result }) => typeof result?.protocolVersion === 'string');
  if (secondEra || (openings.length > 0 && !isServed)) return `${name} was not proved`;
  const flag = job === 'run' ? '--era all tests both' : `--era ${name === 'legacy' ? name : 'strict'} tests it`;
  return `${name} ${isServed ? 'is served too' : 'was not tried'} (${flag})`;
}

/** The sentence that stands beside the verdict. Undefined if no era was proved. */
export function erasLine(evidence: Evidence): string | undefined {
  const names = eraNames(evidence);
  return names ? [`Eras: ${names} tested`, otherEra(evidence)].filter(Boolean).join('; ') : undefined;
}
