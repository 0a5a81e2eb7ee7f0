import { CircleCheck } from "lucide-react";
import { Blank } from "../parts/blank.tsx";
import { ProblemList } from "../parts/problem-list.tsx";
import { useProblems } from "../state/queries.ts";
import { problemsOf } from "../state/server.ts";

export function Problems() {
  const { problems, error } = useProblems();
  if (!error && problems.length === 0) return <Blank icon={CircleCheck}>No problems.</Blank>;
  return (
    <div className="scroll padded">
      <ProblemList placed problems={error ? problemsOf(error) : problems} />
    </div>
  );
}
