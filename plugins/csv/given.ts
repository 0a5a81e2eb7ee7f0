import { Value } from "sluiceway/sdk";
import { Header } from "sluiceway/sdk/formats";

/** What the user has set. The rest is found. */
export class Given {
  /** 0 when it is not set. */
  delimiter: u8 = 0;
  /** 0 for none. */
  quote: u8 = 0;
  /** 0 for none. */
  escape: u8 = 0;
  header: Header = Header.Unset;
  /** -1 when it is not set. */
  skip: i32 = -1;
  skipSpaces: Value = new Value();
  trailing: Value = new Value();
  quoteIsSet: bool = false;
  keepEmpty: bool = false;
  padShort: bool = false;
  /** `skip`, `keep`, or empty when they are not set. */
  unitsRow: string = "";
  totalRow: string = "";
}
