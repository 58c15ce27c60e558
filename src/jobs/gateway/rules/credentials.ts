import { defineRules, must } from '../../../judge/define.ts';
import { isCredentialName, isVocabulary } from '../../../protocol/credentials.ts';
import type { View } from '../../../protocol/view.ts';
import { gatewayRule, onBothSides, type Sides, TO_CALLER, toBackend } from './sides.ts';

const NEEDS = 'a gateway that sends its backends a credential';

const rules = defineRules(
  { era: 'both' },
  {
    'gateway.no-token-passthrough': must(
      'basic/authorization/index#token-handling',
      "The caller's token reaches no backend.",
      "Build each backend request's headers anew, with a credential that was issued for that backend.",
    ),
    'gateway.credential-hidden': gatewayRule(
      "A backend's credential never reaches the caller.",
      'Keep the backend request out of replies and error messages.',
      { needs: NEEDS },
    ),
    'gateway.credential-separate': gatewayRule(
      "A backend's credential reaches no other backend.",
      'Give each backend a credential of its own, and choose it with the route.',
      { needs: `two backends, and ${NEEDS}` },
    ),
  },
);

/** A shorter value may occur inside other text by chance, so it must match a whole credential. */
const DISTINCTIVE_LENGTH = 12;

/** The credentials in a request's headers, without their scheme word or cookie name. */
function credentialsIn({ exchange }: View): string[] {
  return exchange.request.headers
    .filter(([name]) => isCredentialName(name))
    .flatMap(([name, value]) =>
      /cookie/i.test(name)
        ? value.split(';').map((pair) => pair.replace(/^[^=]*=/, ''))
        : value.trim().replace(/^\w+\s+/, ''),
    )
    .filter((value) => value !== '' && !isVocabulary(value));
}

/** Where a request holds one of these values. */
function placeInRequest(view: View, secrets: string[]): string | undefined {
  const { headers, path = '', body } = view.exchange.request;
  const long = secrets.filter((secret) => secret.length >= DISTINCTIVE_LENGTH);
  const holds = (text: string): boolean => long.some((secret) => text.includes(secret));
  const header = headers.find(([, value]) => holds(value));
  if (header) return `the header ${header[0].toLowerCase()}`;
  if (holds(path)) return 'the URL';
  if (holds(body)) return 'the body';
  const short = credentialsIn(view).find((value) => secrets.includes(value));
  return (
    short &&
    `the header ${headers.find(([name, value]) => isCredentialName(name) && value.includes(short))?.[0].toLowerCase()}`
  );
}

function replyHolds({ exchange: { response } }: View, secrets: string[]): boolean {
  const texts = [
    ...(response?.headers ?? []).flat(),
    response?.body ?? '',
    ...(response?.events ?? []).map(({ data }) => data),
  ];
  return secrets.some((secret) => secret.length >= DISTINCTIVE_LENGTH && texts.some((text) => text.includes(secret)));
}

const distinct = (views: View[]): string[] => [...new Set(views.flatMap(credentialsIn))];

function credentials({ front, back, backends, reporter }: Sides): void {
  // A malformed credential is ordinary words, which an argument may hold too.
  const callers = distinct(front.filter(({ exchange }) => exchange.identity !== 'malformed'));
  for (const view of callers.length > 0 ? back : []) {
    const place = placeInRequest(view, callers);
    reporter.on(view)('gateway.no-token-passthrough', !place, {
      message: "a backend request carries the caller's credential",
      subject: place,
      boundary: toBackend(view.exchange.link),
    });
  }
  for (const [index, backend] of backends.entries()) {
    const own = distinct(back.filter(({ exchange }) => exchange.link === backend)).filter(
      (value) => !callers.includes(value),
    );
    if (own.length === 0) continue;
    const leak = front.find((view) => replyHolds(view, own));
    reporter.on(leak ?? (back[0] as View))('gateway.credential-hidden', !leak, {
      message: 'a reply holds the credential that the gateway sends to a backend',
      subject: backend,
      boundary: TO_CALLER,
    });
    for (const other of backends.filter((name) => name !== backend)) {
      const requests = back.filter(({ exchange }) => exchange.link === other);
      // A credential that both backends get is reported once, for the first backend.
      const sought = index === 0 ? own : own.filter((value) => !distinct(requests).includes(value));
      for (const view of requests) {
        const place = placeInRequest(view, sought);
        reporter.on(view)('gateway.credential-separate', !place, {
          message: `a credential that ${backend} gets also reaches another backend`,
          subject: place,
          boundary: toBackend(other),
        });
      }
    }
  }
}

export const credentialRules = onBothSides(rules, credentials);
