const VARIABLE = /\$(\$?)\{(\w+)(?::-((?:[^{}]|\{[^{}]*\})*))?\}/g;

/**
 * Replaces each `${VAR}` by the environment's value, which it tells to `onVariable`. `${VAR:-text}` gives the text if
 * the variable is unset or empty. `$${VAR}` is the text `${VAR}`.
 */
export function expandVariables(
  text: string,
  onVariable: (name: string, value: string) => void,
  fail: (cause: string) => never,
): string {
  return text.replace(VARIABLE, (whole, escaped: string, name: string, fallback: string | undefined) => {
    if (escaped) return whole.slice(1);
    const value = Object.hasOwn(process.env, name) && process.env[name];
    if (value) onVariable(name, value);
    return value || expandVariables(fallback ?? fail(`the environment variable ${name} is not set`), onVariable, fail);
  });
}
