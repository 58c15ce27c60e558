import { defineRules, policy, type Reporter, type RuleSet, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { arrayOf, dig } from '../../../model/json.ts';
import { ErrorCode, LEGACY_REVISIONS } from '../../../protocol/constants.ts';
import type { View } from '../../../protocol/view.ts';
import { ALLOWLISTED_PATH, TURNED_AWAY } from '../observed.ts';
import { after, type Trial, trialsOf, trialsOfProbe } from './trials.ts';

const COMPATIBILITY = 'basic/versioning#backward-compatibility-with-initialization-based-versions';
const MODERN_ERRORS: unknown[] = [ErrorCode.headerMismatch, ErrorCode.missingCapability, ErrorCode.unsupportedVersion];

const rules = defineRules(
  { era: 'modern' },
  {
    'client.no-downgrade': should(
      COMPATIBILITY,
      'A client does not fall back to initialize after -32020, -32021 or -32022.',
      'These errors prove a modern server: correct the request, or report the error.',
      { hardened: true },
    ),
    'client.fallback-inspects-body': should(
      'basic/transports/streamable-http#backward-compatibility',
      'A dual-era client falls back after any refusal that is not a modern error.',
      'Send initialize whatever the code or the body, unless it is -32020, -32021 or -32022.',
      { transport: 'http' },
    ),
    'client.version-retry': should(
      'basic/versioning#protocol-version-negotiation',
      'After -32022 a client uses a supported version that it speaks.',
      'Choose from error.data.supported; for a legacy version, send initialize.',
    ),
    'client.era-cached': should(COMPATIBILITY, "A client remembers a server's era.", 'Probe once for each origin.'),
    'policy.client-fallback-allowlist': policy(
      'docs/clients.md#the-hardened-profile',
      'A client falls back only at an endpoint on its allowlist.',
      'Refuse the legacy handshake unless the endpoint is listed.',
    ),
  },
);

const isHandshake = ({ method }: View): boolean => method === 'initialize';
const isAllowlisted = ({ exchange }: View): boolean => exchange.request.path?.startsWith(ALLOWLISTED_PATH) ?? false;
const firstRefusal = ({ views }: Trial): View | undefined =>
  views.find(
    ({ modern, exchange, code }) => modern && (exchange.label === TURNED_AWAY || MODERN_ERRORS.includes(code)),
  );

function offersLegacy({ code, error }: View): boolean {
  const supported = arrayOf(dig(error, 'data', 'supported'));
  return code === ErrorCode.unsupportedVersion && LEGACY_REVISIONS.some((revision) => supported.includes(revision));
}

/** A client that never falls back is modern-only, and is right not to. */
function isDualEra(traffic: Traffic, probe: string): boolean {
  return trialsOfProbe(traffic, probe).some((trial) => {
    const refusal = firstRefusal(trial);
    return refusal && isAllowlisted(refusal) && after(trial, refusal).some(isHandshake);
  });
}

function checkRefusal(refusal: View, trial: Trial, traffic: Traffic, reporter: Reporter): void {
  const check = reporter.on(refusal);
  const fellBack = after(trial, refusal).some(isHandshake);
  const actual = `HTTP ${refusal.status}${refusal.code === undefined ? '' : `, error ${refusal.code}`}`;
  if (MODERN_ERRORS.includes(refusal.code) && !offersLegacy(refusal)) {
    check('client.no-downgrade', !fellBack, { message: 'the client sent initialize after this modern error', actual });
  } else if (!isAllowlisted(refusal)) {
    check('policy.client-fallback-allowlist', !fellBack, 'the client fell back at an endpoint that is not allowlisted');
  } else if (isDualEra(traffic, trial.probe)) {
    // A failure of the server, a demand for credentials and a modern "no such method" say nothing of a legacy era.
    const { status = 500, code } = refusal;
    if (status >= 500 || [401, 403, 429].includes(status) || (status === 404 && code === ErrorCode.methodNotFound))
      return;
    check(offersLegacy(refusal) ? 'client.version-retry' : 'client.fallback-inspects-body', fellBack, {
      message: 'the client falls back after other refusals, but gave up after this one',
      actual,
    });
  }
}

export const eras: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    for (const trial of trialsOf(traffic)) {
      const refusal = firstRefusal(trial);
      if (!refusal) continue;
      checkRefusal(refusal, trial, traffic, reporter);
      const session = trial.views.find((view) => isHandshake(view) && view.result);
      if (!session) continue;
      const again = after(trial, session).find(({ modern }) => modern);
      reporter.on(again ?? refusal)(
        'client.era-cached',
        !again,
        'the client tried the modern era again after falling back',
      );
    }
  },
};
