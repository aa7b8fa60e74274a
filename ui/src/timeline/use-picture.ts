import { useEffect, useRef, useState } from "preact/hooks";
import type { Picture } from "../data/picture";
import type { PictureQuery, Run } from "../data/source";

/** Keeps one query in flight; whatever is asked meanwhile is replaced by what is asked last. */
export function usePicture(
  run: Run,
  query: PictureQuery | null,
  report: (problem: unknown) => void,
): { picture: Picture | null; current: boolean } {
  const key = JSON.stringify(query);
  const [loaded, setLoaded] = useState<{ picture: Picture; key: string } | null>(null);
  const pump = useRef<{ next: PictureQuery | null; busy: boolean }>({ next: null, busy: false }).current;
  useEffect(() => {
    pump.next = query;
    if (pump.busy) return;
    pump.busy = true;
    (async () => {
      for (let asked = pump.next; asked; asked = pump.next) {
        pump.next = null;
        await run.picture(asked).then((picture) => setLoaded({ picture, key: JSON.stringify(asked) }), report);
      }
      pump.busy = false;
    })();
  }, [key]);
  return { picture: loaded?.picture ?? null, current: loaded?.key === key };
}
