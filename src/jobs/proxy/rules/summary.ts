import { sha256 } from '../../../evidence/digest.ts';
import type { Finding, Summary } from '../../../model/evidence.ts';
import type { JsonObject } from '../../../model/json.ts';
import type { Recording } from '../../../model/recording.ts';
import { boundaries } from '../presentation.ts';
import { answeringTrip, setUp } from './views.ts';

/** One row for each exchange: its route, and what each view held. */
export function hopTable({ exchanges, target }: Recording): JsonObject[] {
  const endpoint = URL.parse(target.name)?.pathname;
  return exchanges.map((exchange) => {
    const { id, request, response } = exchange;
    const trip = answeringTrip(exchange);
    return {
      exchange: id,
      ingress: { route: request.path ?? endpoint, bodyDigest: sha256(request.body) },
      origin: trip && {
        route: trip.request.path,
        bodyDigest: sha256(trip.request.body),
        status: trip.response?.status,
      },
      egress: { status: response?.status },
    };
  });
}

export function summaryOf(recording: Recording, findings: Finding[]): Summary {
  const { exchanges } = recording;
  const reached = exchanges.filter(({ origin }) => origin?.length).length;
  const behind = setUp(recording, 'upstream') ?? 'the reference server';
  const rows = Object.entries(boundaries).flatMap(([boundary, meaning]) => {
    const own = findings.filter((finding) => finding.boundary === boundary && finding.severity !== 'info');
    return own.length > 0 ? [[boundary, String(own.length), meaning]] : [];
  });
  return {
    lines: [
      `${reached} of ${exchanges.length} requests reached the origin at ${setUp(recording, 'origin')} (${behind}).`,
    ],
    tables:
      rows.length > 0 ? [{ title: 'Findings by boundary', columns: ['Boundary', 'Findings', 'Meaning'], rows }] : [],
  };
}
