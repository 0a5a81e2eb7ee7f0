// What the page asks about the draft. Each answer stays on screen until the next has come.
import { keepPreviousData, QueryClient, queryOptions, useQuery } from "@tanstack/react-query";
import type { AnswerOf, Calls, RequestOf } from "../../src/server/workbench/api.ts";
import { call } from "./server.ts";
import { useDraft, useStore } from "./store.ts";

const LISTING_INTERVAL = 3000;

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server is on this machine, so it answers whether or not the browser is online.
    queries: { retry: false, networkMode: "always", staleTime: Number.POSITIVE_INFINITY, gcTime: 30_000 },
  },
});

export function asking<Name extends keyof Calls>(name: Name, request: RequestOf<Name>, stamp: unknown) {
  return queryOptions({
    queryKey: [name, request, stamp],
    queryFn: ({ signal }): Promise<AnswerOf<Name>> => call(name, request, signal),
  });
}

export const useStamp = (): string => useStore(({ stamp }) => stamp);

export function useListing() {
  const file = useStore((state) => state.file) || "pipeline.yaml";
  return useQuery({
    ...asking("list", { file }, 0),
    refetchInterval: LISTING_INTERVAL,
    placeholderData: keepPreviousData,
  });
}

export function useCatalog() {
  const file = useStore((state) => state.file);
  const plugins = useListing().data?.files.filter((name) => name.endsWith(".wasm")) ?? [];
  const stamp = useStamp();
  const version = plugins.length > 0 ? [plugins, stamp] : 0;
  return useQuery({ ...asking("catalog", { file }, version), placeholderData: keepPreviousData }).data;
}

export function useManifest(use: string) {
  return useCatalog()?.entries.find((entry) => entry.use === use)?.manifest;
}

export function useOutline() {
  return useQuery({ ...asking("outline", useDraft(), useStamp()), placeholderData: keepPreviousData });
}

/** All that stands in the way of a run. An empty pipeline is not yet wrong. */
export function useProblems() {
  const { data, error } = useOutline();
  return { problems: data?.problems.filter(({ code }) => code !== "no-steps") ?? [], error };
}

export function useForm(step: string) {
  return useQuery({ ...asking("form", { ...useDraft(), step }, useStamp()), placeholderData: keepPreviousData });
}
