export function isLoopbackUrl(url: string): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)$/.test(URL.parse(url)?.hostname ?? '');
}
