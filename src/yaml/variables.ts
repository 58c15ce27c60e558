/** Replaces each `${VAR}` by the environment's value, which it tells to `onVariable`. `$${VAR}` is the text `${VAR}`. */
export function expandVariables(
  text: string,
  onVariable: (name: string, value: string) => void,
  fail: (cause: string) => never,
): string {
  return text.replace(/\$(\$?)\{(\w+)\}/g, (whole, escaped: string, name: string) => {
    if (escaped) return whole.slice(1);
    const value = process.env[name] || fail(`the environment variable ${name} is not set`);
    onVariable(name, value);
    return value;
  });
}
