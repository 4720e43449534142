import { WorkflowEntrypoint, type WorkflowEvent, type WorkflowStep } from "cloudflare:workers";
import { type Shape, shapes, walk } from "../peers/shapes.ts";

export class Dag extends WorkflowEntrypoint {
  override run(event: WorkflowEvent<{ shape: Shape }>, step: WorkflowStep): Promise<number> {
    return walk(shapes[event.payload.shape], (name) => step.do(name, async () => 1));
  }
}

export default {
  async fetch(request: Request, env: { DAG: Workflow }): Promise<Response> {
    const id = new URL(request.url).pathname.slice(1);
    if (request.method === "GET") {
      const { status, output } = await (await env.DAG.get(id)).status();
      return Response.json({ status, output });
    }
    await env.DAG.create({ id, params: await request.json() });
    return Response.json({ id });
  },
};
