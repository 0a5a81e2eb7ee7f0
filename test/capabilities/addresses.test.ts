// Pure functions and a stand-in resolver: nothing here opens a socket.
import { expect, test } from "vitest";
import { addressesOf, mayDial, NotPublic } from "../../host/src/capabilities/http/addresses.ts";

const NOT_PUBLIC = [
  ...["127.0.0.1", "0.0.0.0", "10.1.2.3", "172.31.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"],
  ...["::1", "::", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "::7f00:1", "64:ff9b::a00:1", "2002:a00:1::1"],
];

test.each(NOT_PUBLIC)("a public name may lead to %s only if its rule says private", (address) => {
  expect(mayDial("api.example.com", address, false)).toBe(false);
  expect(mayDial("api.example.com", address, true)).toBe(true);
});

test.each(["93.184.215.14", "::ffff:93.184.215.14", "2606:2800::1"])("a public name may lead to %s", (address) => {
  expect(mayDial("api.example.com", address, false)).toBe(true);
});

test("localhost leads to this machine and nowhere else", () => {
  const verdicts = ["127.0.0.1", "::1", "10.0.0.1"].map((address) => mayDial("localhost", address, false));
  expect(verdicts).toEqual([true, true, false]);
  expect(mayDial("notlocalhost", "127.0.0.1", false)).toBe(false);
});

test("one private address among public ones refuses the name", async () => {
  const resolving = (...addresses) => addressesOf("api.example.com", false, async () => addresses);
  await expect(resolving("93.184.215.14")).resolves.toEqual(["93.184.215.14"]);
  await expect(resolving("93.184.215.14", "10.0.0.1")).rejects.toBeInstanceOf(NotPublic);
});
