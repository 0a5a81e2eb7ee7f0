// The EBCDIC code pages of Western Europe and the Americas.

const CP037 =
  "\x00\x01\x02\x03\x9c\x09\x86\x7f\x97\x8d\x8e\x0b\x0c\x0d\x0e\x0f" +
  "\x10\x11\x12\x13\x9d\x85\x08\x87\x18\x19\x92\x8f\x1c\x1d\x1e\x1f" +
  "\x80\x81\x82\x83\x84\x0a\x17\x1b\x88\x89\x8a\x8b\x8c\x05\x06\x07" +
  "\x90\x91\x16\x93\x94\x95\x96\x04\x98\x99\x9a\x9b\x14\x15\x9e\x1a" +
  " \xa0âäàáãåçñ¢.<(+|" +
  "&éêëèíîïìß!$*);¬" +
  "-/ÂÄÀÁÃÅÇÑ¦,%_>?" +
  "øÉÊËÈÍÎÏÌ`:#@'=\"" +
  "Øabcdefghi«»ðýþ±" +
  "°jklmnopqrªºæ¸Æ¤" +
  "µ~stuvwxyz¡¿ÐÝÞ®" +
  "^£¥·©§¶¼½¾[]¯¨´×" +
  "{ABCDEFGHI\xadôöòóõ" +
  "}JKLMNOPQR¹ûüùúÿ" +
  "\\÷STUVWXYZ²ÔÖÒÓÕ" +
  "0123456789³ÛÜÙÚ\x9f";

/** How each other page differs from cp037: a byte in hexadecimal, then its character. */
const DIFFERENCES: string[][] = [
  ["cp273", "43{ 4aÄ 4f! 59~ 5aÜ 5f^ 63[ 6aö 7c§ a1ß b0¢ b5@ ba¬ bb| c0ä cc¦ d0ü dc} e0Ö ec\\ fc]"],
  ["cp277", "47} 4a# 4f! 5a¤ 5bÅ 5f^ 67$ 6aø 70¦ 7bÆ 7cØ 80@ 9c{ 9e[ 9f] a1ü b0¢ ba¬ bb| c0æ d0å dc~"],
  ["cp278", "43{ 47} 4a§ 4f! 51` 5a¤ 5bÅ 5f^ 63# 67$ 6aö 79é 7bÄ 7cÖ 9f] a1ü b0¢ b5[ ba¬ bb| c0ä cc¦ d0å dc~ ec@"],
  ["cp280", "44{ 48\\ 4a° 4f! 51] 54} 58~ 5aé 5f^ 6aò 79ù 7b£ 7c§ 90[ a1ì b0¢ b1# b5@ ba¬ bb| c0à cd¦ d0è dd` e0ç"],
  ["cp284", "49¦ 4a[ 5a] 69# 6añ 7bÑ a1¨ b0¢ ba^ bb! bd~"],
  ["cp285", "4a$ 5b£ a1‾ b0¢ b1[ ba^ bc~"],
  ["cp297", "44@ 48\\ 4a° 4f! 51{ 54} 5a§ 5f^ 6aù 79µ 7b£ 7cà 90[ a0` a1¨ b0¢ b1# b5] ba¬ bb| bd~ c0é d0è dd¦ e0ç"],
  ["cp500", "4a[ 4f! 5a] 5f^ b0¢ ba¬ bb|"],
  ["cp871", "4aþ 4f! 5aÆ 5fÖ 79ð 7cÐ 8c` 8e{ 9c} 9e] a1ö ac@ ae[ b0¢ ba¬ bb| be\\ c0Þ cc~ d0æ e0´ ec^"],
  ["cp1047", "5f^ ad[ b0¬ baÝ bb¨ bd]"],
  ["cp1140", "9f€"],
  ["cp1141", "43{ 4aÄ 4f! 59~ 5aÜ 5f^ 63[ 6aö 7c§ 9f€ a1ß b0¢ b5@ ba¬ bb| c0ä cc¦ d0ü dc} e0Ö ec\\ fc]"],
  ["cp1142", "47} 4a# 4f! 5a€ 5bÅ 5f^ 67$ 6aø 70¦ 7bÆ 7cØ 80@ 9c{ 9e[ 9f] a1ü b0¢ ba¬ bb| c0æ d0å dc~"],
  [
    "cp1143",
    "43{ 47} 4a§ 4f! 51` 5a€ 5bÅ 5f^ 63# 67$ 6aö 71\\ 79é 7bÄ 7cÖ 9f] a1ü b0¢ b5[ ba¬ bb| c0ä cc¦ d0å dc~ e0É ec@",
  ],
  [
    "cp1144",
    "44{ 48\\ 4a° 4f! 51] 54} 58~ 5aé 5f^ 6aò 79ù 7b£ 7c§ 90[ 9f€ a1ì b0¢ b1# b5@ ba¬ bb| c0à cd¦ d0è dd` e0ç",
  ],
  ["cp1145", "49¦ 4a[ 5a] 69# 6añ 7bÑ 9f€ a1¨ b0¢ ba^ bb! bd~"],
  ["cp1146", "4a$ 5b£ 9f€ a1¯ b0¢ b1[ ba^ bc~"],
  [
    "cp1147",
    "44@ 48\\ 4a° 4f! 51{ 54} 5a§ 5f^ 6aù 79µ 7b£ 7cà 90[ 9f€ a0` a1¨ b0¢ b1# b5] ba¬ bb| bd~ c0é d0è dd¦ e0ç",
  ],
  ["cp1148", "4a[ 4f! 5a] 5f^ 9f€ b0¢ ba¬ bb|"],
  ["cp1149", "4aÞ 4f! 5aÆ 5fÖ 79ð 7cÐ 8c` 8e{ 9c} 9e] 9f€ a1ö ac@ ae[ b0¢ ba¬ bb| be\\ c0þ cc~ d0æ e0´ ec^"],
];

/** For files that were written on another system. Bytes above 127 are read as Latin-1. */
export const ASCII = "ascii";

export function codePageNames(): string[] {
  return ["cp037"].concat(DIFFERENCES.map<string>((page: string[]) => page[0])).concat([ASCII]);
}

/** The character of each byte. */
export function charactersOf(name: string): StaticArray<u16> {
  const characters = new StaticArray<u16>(256);
  for (let byte = 0; byte < 256; byte++) characters[byte] = <u16>(name === ASCII ? byte : CP037.charCodeAt(byte));
  for (let page = 0; page < DIFFERENCES.length; page++) {
    const changes = DIFFERENCES[page][0] === name ? DIFFERENCES[page][1] : "";
    for (let at = 0; at < changes.length; at += 4) {
      characters[i32.parse(changes.slice(at, at + 2), 16)] = <u16>changes.charCodeAt(at + 2);
    }
  }
  return characters;
}
