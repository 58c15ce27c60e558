import { type Check, defineRules, must, type Rule, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { dig, entriesOf, isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { isLoopbackUrl } from '../../../protocol/loopback.ts';
import { firstWith } from '../../../protocol/revisions.ts';
import type { View } from '../../../protocol/view.ts';
import { looksSensitive } from '../../../schema/header-annotations.ts';
import { reveals, suppliedSecrets } from './secrets.ts';

const ELICITATION = 'client/elicitation';
const SAFE_URLS = `${ELICITATION}#safe-url-handling`;
const FORM_SECURITY = `${ELICITATION}#form-mode-security`;
const FIRST = { since: firstWith('elicitation') };
const MODERN = { era: 'modern', since: undefined } as const;

export const elicitRules: Rule[] = defineRules(
  { era: 'both', since: firstWith('elicitationModes'), needs: 'a tool, prompt or resource that elicits' },
  {
    'elicit.mode-supported': must(
      `${ELICITATION}#capabilities`,
      'Only a declared elicitation mode is used.',
      'Check elicitation.form or elicitation.url; an empty object means form.',
    ),
    'elicit.form-shape': must(
      'schema#elicitrequestformparams',
      'A form has a message and flat, primitive fields.',
      'Flatten the requestedSchema.',
      FIRST,
    ),
    'elicit.url-shape': must(
      `${ELICITATION}#url-mode-elicitation-requests`,
      'A URL elicitation has a message and a valid url.',
      'Send both, with an absolute URL.',
    ),
    'elicit.url-https': should(SAFE_URLS, 'Elicitation URLs use HTTPS.', 'Use an https URL outside development.'),
    'elicit.url-no-secrets': must(
      SAFE_URLS,
      'An elicitation URL holds no credentials.',
      'Pass an opaque correlation id instead.',
      { needs: 'credentials, or secrets' },
    ),
    // We can only guess from a field's name that it asks for a secret.
    'elicit.form-no-secrets': must(
      FORM_SECURITY,
      'A form does not ask for secrets.',
      'Use URL mode for passwords, keys and payment details.',
      { severity: 'warning', ...FIRST },
    ),
    'elicit.form-no-links': should(SAFE_URLS, 'A form holds no links.', 'Use URL mode to send the user somewhere.'),
    'elicit.refusal-handled': must(
      `${ELICITATION}#error-handling`,
      'Decline and cancel are handled.',
      'Check action before reading content.',
      MODERN,
    ),
    'elicit.content-validated': should(
      FORM_SECURITY,
      'Form answers are validated.',
      'Validate content against the requestedSchema.',
      MODERN,
    ),
  },
);

const SECRET_FIELD = /pass(word|phrase|code)|secret|token|key|card|cv[cv]|pin/i;

/** A request for input, in either era. */
export interface Asked {
  params: JsonObject;
  path: string;
  /** The capabilities of the client that it was put to, if they are known. */
  declared: Json | undefined;
}

export function checkElicitation({ params, path, declared }: Asked, view: View, check: Check, traffic: Traffic): void {
  const mode = params.mode === 'url' ? 'url' : 'form';
  if (declared !== undefined) {
    const implicitForm = mode === 'form' && entriesOf(dig(declared, 'elicitation')).length === 0;
    check('elicit.mode-supported', implicitForm || isObject(dig(declared, 'elicitation', mode)), {
      message: `the ${view.modern ? 'request' : 'client'} did not declare ${mode} mode`,
      path,
    });
  }
  if (mode === 'url') {
    const { url } = params;
    if (typeof url !== 'string' || !URL.canParse(url)) return;
    const at = { path: `${path}.url`, actual: url };
    check('elicit.url-https', /^https:/i.test(url) || isLoopbackUrl(url), { message: 'the URL is not https', ...at });
    const secrets = suppliedSecrets(view, traffic);
    if (secrets.length > 0)
      check('elicit.url-no-secrets', !reveals(url, secrets), {
        message: 'the URL holds a secret that we supplied',
        ...at,
      });
    return;
  }
  const fields = entriesOf(dig(params, 'requestedSchema', 'properties'));
  const secret = fields.find(([name]) => looksSensitive(name) && SECRET_FIELD.test(name));
  check('elicit.form-no-secrets', !secret, {
    message: 'the name of a field suggests a secret',
    path: `${path}.requestedSchema`,
    actual: secret?.[0],
  });
  const shown = [params.message, ...fields.flatMap(([, field]) => [dig(field, 'title'), dig(field, 'description')])];
  check('elicit.form-no-links', !shown.some((text) => typeof text === 'string' && /https?:\/\/\S/i.test(text)), {
    message: 'the form shows a link',
    path,
  });
}
