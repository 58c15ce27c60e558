import { UsageError } from '../model/errors.ts';
export function isUrl(target: string): boolean {
  return /^[a-z][a-z\d+.-]+:\/\//i.test(target);
}

export function httpUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new UsageError(`${text} is not a valid http:// or https:// URL`);
}
