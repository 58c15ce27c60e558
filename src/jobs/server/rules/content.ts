import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { objectsOf } from '../../../model/json.ts';
import { firstWith } from '../../../protocol/revisions.ts';

const rules = defineRules(
  { era: 'both' },
  {
    'content.block-shape': must(
      'schema#contentblock',
      'A content block is one of the five types, with its required members.',
      'Give the block a known type and the members of that type.',
    ),
    'content.base64': must(
      'server/resources#security-considerations',
      'Images, audio and blobs are Base64.',
      'Send plain Base64, without a data: prefix.',
    ),
    'content.annotations-shape': must(
      'schema#annotations',
      'Annotations have a known audience and a priority from 0 to 1.',
      'Correct the annotation or leave it out.',
    ),
    'content.icon-shape': must(
      'schema#icon',
      'An icon has a src URI, and sizes is an array.',
      'Write {"src": "https://…", "sizes": ["48x48"]}.',
      { since: firstWith('icons') },
    ),
    'content.embedded-needs-resources': should(
      'server/tools#embedded-resources',
      'A server that embeds resources advertises resources.',
      'Add the resources capability.',
      { since: firstWith('embeddedNeedsResources') },
    ),
  },
);

export const content: RuleSet = {
  rules,
  exchange({ method, result }, check, traffic) {
    if (
      method === 'tools/call' &&
      traffic.capabilities &&
      objectsOf(result?.content).some(({ type }) => type === 'resource')
    ) {
      check(
        'content.embedded-needs-resources',
        traffic.advertises('resources') === true,
        'a tool embeds a resource, but resources are not advertised',
      );
    }
  },
};
