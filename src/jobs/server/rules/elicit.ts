import { type Check, defineRules, must, type Rule, should } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import { dig, entriesOf, type JsonObject } from '../../../model/json.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import { isLoopbackUrl } from '../../../protocol/loopback.ts';
import { declares, type View } from '../../../protocol/view.ts';
import { looksSensitive } from '../../../schema/header-annotations.ts';
import { reveals, suppliedSecrets } from './secrets.ts';

const ELICITATION = 'client/elicitation';
const SAFE_URLS = `${ELICITATION}#safe-url-handling`;
const FORM_SECURITY = `${ELICITATION}#form-mode-security`;

export const elicitRules: Rule[] = defineRules(
  { era: 'modern', needs: 'a tool, prompt or resource that elicits' },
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
      { severity: 'warning' },
    ),
    'elicit.form-no-links': should(SAFE_URLS, 'A form holds no links.', 'Use URL mode to send the user somewhere.'),
    'elicit.refusal-handled': must(
      `${ELICITATION}#error-handling`,
      'Decline and cancel are handled.',
      'Check action before reading content.',
    ),
    'elicit.content-validated': should(
      FORM_SECURITY,
      'Form answers are validated.',
      'Validate content against the requestedSchema.',
    ),
  },
);

const SECRET_FIELD = /pass(word|phrase|code)|secret|token|key|card|cv[cv]|pin/i;

export function checkElicitation(params: JsonObject, path: string, view: View, check: Check, traffic: Traffic): void {
  const mode = params.mode === 'url' ? 'url' : 'form';
  if (view.method !== 'tasks/get') {
    const implicitForm = mode === 'form' && entriesOf(dig(view.meta, MetaKey.capabilities, 'elicitation')).length === 0;
    check('elicit.mode-supported', implicitForm || declares(view, 'elicitation', mode), {
      message: `the request did not declare ${mode} mode`,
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
