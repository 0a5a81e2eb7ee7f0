import fc from "fast-check";
import { expect, test } from "vitest";
import { endpointsOf, parseUrl, withEnvironment } from "../../host/src/connectors/postgres/url.ts";
import { SluicewayError } from "../../host/src/support/errors.ts";

const places = (url, env = {}) =>
  endpointsOf(withEnvironment(parseUrl(url), env)).map(({ address, port }) => `${address} ${port}`);

test.each([
  ["postgresql://a:1,[2001:db8::1]:2,c/db", ["a 1", "2001:db8::1 2", "c 5432"]],
  ["postgres:///db?host=a,b&port=7", ["a 7", "b 7"]],
  ["postgres://%2Frun%2Fdb/db", ["/run/db 5432"]],
  ["postgres://a/db?host=b", ["b 5432"]],
])("%s names %j", (url, expected) => expect(places(url)).toEqual(expected));

test("escapes are decoded, a plus sign stays, and the URL comes before the environment", () => {
  const given = parseUrl("postgres://a%40b@h/my%20db?options=-c%20x%3D1+2&sslmode=require");
  expect(withEnvironment(given, { PGSSLMODE: "disable", PGPORT: "9", PGTZ: "Asia/Tokyo" })).toEqual({
    ...{ user: "a@b", host: "h", port: "9", dbname: "my db", sslmode: "require" },
    options: "-c x=1+2 -c timezone=Asia/Tokyo",
  });
});

test.each([
  "u:hunter2@h/db",
  "u:hunter2/x@h/db",
  "u:hunter2?x@h",
  "u:1?hunter2@h",
  "h?password=hunter2",
  "h?sslpassword=hunter2",
])("the password in %s is refused and not shown", (rest) =>
  expect(() => places(`postgres://${rest}`)).toThrow(/^(?!.*hunter2)/),
);

test("any text is a URL or a usage error", () => {
  const unit = fc.constantFrom(..."a1:/@?&=,[]%\n", "host=", "port=", "%2F", "sslmode=");
  fc.assert(
    fc.property(fc.string({ unit }), (rest) => {
      try {
        expect(places(`postgres://${rest}`).length).toBeGreaterThan(0);
      } catch (error) {
        expect(error).toBeInstanceOf(SluicewayError);
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});
