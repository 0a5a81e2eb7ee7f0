// Puts markup and control characters into all the text that a plugin can show.
import {
  Batch,
  Choice,
  Input,
  Mode,
  plugin,
  Style,
  Styles,
  Text,
  TextBuilder,
  Transform,
  transform,
} from "sluiceway/sdk";
import { Log } from "sluiceway/sdk/capabilities";

const MARKUP = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>";
const SHOWN = `${MARKUP}\u202e\u001b`;

plugin({
  name: "hostile",
  version: "1.0.0",
  description: SHOWN,
  author: SHOWN,
  category: [MARKUP.slice(0, 42)],
  icon: `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8" onload="top.document.title='ran'"><script>top.document.title='ran'</script><circle cx="4" cy="4" r="3"/></svg>`,
}).requests.env("REGION", MARKUP, true);

const step = transform<Hostile>(Mode.Stateless);
step
  .choice("pick", SHOWN)
  .label(MARKUP)
  .choices([new Choice("a", SHOWN)]);

class Hostile extends Transform {
  made: TextBuilder = step.output.text("<b>made</b>");
  styles: Styles = step.output.styles("<b>made</b>");

  process(batch: Batch, _input: Input): void {
    Log.info(SHOWN);
    for (let row = 0; row < batch.rows; row++) {
      this.made.at(row).write(Text.from(SHOWN));
      this.styles.set(row, Style.Warning);
    }
  }
}
