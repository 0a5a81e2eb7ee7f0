/** JSON over several lines. It is never parsed, which would round long numbers. */
export function indented(json: string): string {
  let depth = 0;
  const line = (): string => `\n${"  ".repeat(Math.max(0, depth))}`;
  return json.replace(/"(?:[^"\\]|\\.)*"?|\[\]|\{\}|[[\]{},:]/g, (token) => {
    if (token === "{" || token === "[") depth++;
    else if (token === "}" || token === "]") depth--;
    if (token === "}" || token === "]") return line() + token;
    return token === ":" ? ": " : "{[,".includes(token) && token.length === 1 ? token + line() : token;
  });
}
