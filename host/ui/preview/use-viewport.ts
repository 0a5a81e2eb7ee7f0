import { useEffectEvent, useLayoutEffect, useRef, useState } from "react";

const [ROW_HEIGHT, HEAD_HEIGHT] = [24, 66];
/** Browsers cut off taller elements. Past this, a pixel of scrolling stands for more than one of rows. */
const TALLEST = 8_000_000;

/** Which of `extent` rows a scrolling element shows. The first row stays put when the extent changes. */
export function useViewport(extent: number) {
  const element = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [place, setPlace] = useState({ row: 0, left: 0 });

  const fitting = Math.max(1, Math.floor((size.height - HEAD_HEIGHT) / ROW_HEIGHT));
  const lastStart = Math.max(0, extent - fitting);
  const pixels = Math.min(ROW_HEIGHT, TALLEST / lastStart);
  const row = Math.min(place.row, lastStart);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) =>
      setSize({ width: contentRect.width, height: contentRect.height }),
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);

  const isAt = (scrollTop: number): boolean => Math.abs(scrollTop - row * pixels) <= Math.max(1, pixels / 2);
  const keepPlace = useEffectEvent((scale: number) => element.current?.scrollTo({ top: row * scale }));
  useLayoutEffect(() => {
    keepPlace(pixels);
  }, [pixels]);

  return {
    element,
    row,
    fitting,
    left: place.left,
    width: size.width,
    height: size.height + lastStart * pixels,
    onScroll(): void {
      const { scrollTop = 0, scrollLeft = 0 } = element.current ?? {};
      setPlace({ row: isAt(scrollTop) ? row : Math.round(scrollTop / pixels), left: scrollLeft });
    },
    /** Scrolls as little as brings a row, and the pixels from `from` to `to` across, into view. */
    reveal(wanted: number, from: number, to: number): void {
      const left = Math.min(from, Math.max(place.left, to - size.width));
      const first = Math.min(wanted, Math.max(row, wanted - fitting + 1));
      element.current?.scrollTo({ left, top: first * pixels });
      setPlace({ row: first, left });
    },
  };
}
