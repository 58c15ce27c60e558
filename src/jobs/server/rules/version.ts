import { defineRules, must, type RuleSet, should } from '../../../judge/define.ts';
import { dig, jsonText } from '../../../model/json.ts';
import { ErrorCode, MetaKey, MODERN_REVISION } from '../../../protocol/constants.ts';
import { headerValues } from '../../../protocol/headers.ts';
import { describeReply } from '../../../protocol/view.ts';

const rules = defineRules(
  { era: 'modern' },
  {
    'version.unsupported-error': must(
      'basic/versioning#protocol-version-negotiation',
      'A version the server lacks gets -32022.',
      'Compare the version of every request with the supported ones.',
    ),
    'version.unsupported-data': must(
      'schema#unsupportedprotocolversionerror',
      '-32022 lists the supported versions and repeats the requested one.',
      'Add "data": {"supported": […], "requested": "…"}.',
    ),
    'version.unsupported-status': must(
      'basic/transports/streamable-http#protocol-version-header',
      '-32022 comes with HTTP 400.',
      'Send -32022 with status 400.',
      { transport: 'http' },
    ),
    'version.initialize-hint': should(
      'basic/versioning#backward-compatibility-with-initialization-based-versions',
      'A modern-only server tells an initialize caller which versions it has.',
      'Name the supported versions in that error.',
    ),
    'version.legacy-opening-refused': must(
      'basic/versioning#compatibility-matrix',
      'A modern-only server refuses initialize with HTTP 400.',
      'Validate the headers and _meta before looking up the method.',
      { transport: 'http' },
    ),
  },
);

export const version: RuleSet = {
  rules,
  exchange(view, check) {
    if (view.code !== ErrorCode.unsupportedVersion) return;
    check('version.unsupported-status', view.status === 400, {
      message: '-32022 came under another status',
      expected: 'HTTP 400',
      actual: describeReply(view),
    });
    const [supported, requested] = [dig(view.error, 'data', 'supported'), dig(view.error, 'data', 'requested')];
    const listsVersions =
      Array.isArray(supported) && supported.length > 0 && supported.every((entry) => typeof entry === 'string');
    check('version.unsupported-data', listsVersions, {
      message: 'the error does not list the supported versions',
      path: 'error.data.supported',
      expected: 'an array of one or more strings',
      actual: supported,
    });
    const inBody = view.meta[MetaKey.version];
    const asked = [inBody, ...headerValues(view.exchange.request.headers, 'mcp-protocol-version')];
    const repeats = typeof requested === 'string' && (typeof inBody !== 'string' || asked.includes(requested));
    check('version.unsupported-data', repeats, {
      message: 'the error does not repeat the requested version',
      path: 'error.data.requested',
      expected: jsonText(inBody),
      actual: requested,
    });
  },
  traffic(traffic, reporter) {
    for (const view of traffic.views) {
      if (view.method !== 'initialize' || !view.modern || !traffic.modernOnly) continue;
      const check = reporter.on(view);
      check('version.legacy-opening-refused', view.status === 400, {
        message: 'initialize was refused under another status',
        expected: 'HTTP 400',
        actual: describeReply(view),
      });
      // An intermediary may refuse with a bare HTTP error.
      if (view.exchange.origin?.length === 0) continue;
      check(
        'version.initialize-hint',
        view.frames.some(({ text }) => text.includes(MODERN_REVISION)),
        { message: 'the refusal of initialize names no supported version', actual: view.error },
      );
    }
  },
};
