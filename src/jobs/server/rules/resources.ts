import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { warningInLegacy } from './tools.ts';

const RESOURCES = 'server/resources';
const SECURITY = `${RESOURCES}#security-considerations`;

const rules = defineRules(
  { era: 'both' },
  {
    'resources.capability-declared': must(
      `${RESOURCES}#capabilities`,
      'A server with resources advertises them.',
      'Add "resources": {} to the capabilities.',
    ),
    'resources.list-answered': must(
      `${RESOURCES}#capabilities`,
      'A server that advertises resources lists them.',
      'Implement resources/list; it may be empty.',
      { soften: warningInLegacy },
    ),
    'resources.list-connection-independent': must(
      `${RESOURCES}#capabilities`,
      'The resources do not depend on the connection.',
      'Build the list from the request alone.',
      { era: 'modern' },
    ),
    'resources.list-shape': must(
      'schema#listresourcesresult',
      'Each listed resource has a uri and a name.',
      'Send an array of objects with both strings.',
    ),
    'resources.templates-shape': must(
      'schema#listresourcetemplatesresult',
      'Each template has a name and an RFC 6570 uriTemplate.',
      'Send an array of objects with both strings.',
    ),
    'resources.read-shape': must(
      'schema#readresourceresult',
      'Each entry of contents has a uri and text or a blob.',
      'Send a contents array of such entries.',
    ),
    'resources.uri-valid': must(
      `${RESOURCES}#custom-uri-schemes`,
      'Resource URIs follow RFC 3986.',
      'Give the URI a scheme, and percent-encode spaces and non-ASCII.',
    ),
    'resources.not-found-code': must(
      `${RESOURCES}#error-handling`,
      'A missing resource gets -32602.',
      'Answer -32602 for a URI that you do not serve.',
      { era: 'modern' },
    ),
    'resources.not-found-not-empty': must(
      `${RESOURCES}#error-handling`,
      'A missing resource is never an empty contents array.',
      'Answer -32602 instead.',
      { era: 'modern' },
    ),
    'resources.uri-checked': must(SECURITY, 'A read without a valid uri fails.', 'Validate params.uri.'),
    'resources.path-confined': must(
      SECURITY,
      'A file URI cannot climb out of the exposed folder.',
      'Resolve the path, then check that it is inside the root.',
      { needs: 'outsideResources' },
    ),
    'resources.list-changed': should(
      `${RESOURCES}#list-changed-notification`,
      'Listeners hear when the resources change.',
      'Send notifications/resources/list_changed to subscribers.',
      { era: 'both', needs: 'tools.<name>.changes' },
    ),
  },
);

export const resources: RuleSet = {
  rules,
  exchange({ exchange, result }, check) {
    if (exchange.expect?.rule !== 'resources.not-found-code') return;
    const empty = Array.isArray(result?.contents) && result.contents.length === 0;
    check('resources.not-found-not-empty', !empty, {
      message: 'a resource that does not exist was read as empty',
      path: 'result.contents',
      expected: 'error -32602',
      actual: [],
    });
  },
};
