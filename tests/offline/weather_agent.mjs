import { Agent, run, setOpenAIAPI, tool } from "@openai/agents";
import { z } from "zod";

setOpenAIAPI(process.argv[2]);
const weather = tool({
  name: "weather",
  description: "Today's weather.",
  parameters: z.object({ city: z.string() }),
  execute: ({ city }) => {
    console.log(`asked about ${city}`);
    return `Snow in ${city}.`;
  },
});
const agent = new Agent({ name: "Forecaster", instructions: "Be brief.", tools: [weather] });

console.log((await run(agent, "What should I wear?")).finalOutput);

const streamed = await run(agent, "And what should I pack?", { stream: true });
let text = "";
for await (const delta of streamed.toTextStream()) text += delta;
await streamed.completed;
console.log(text);
