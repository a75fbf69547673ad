// A command's code is only loaded when it runs, which keeps `skycmd ask` quick to start.
import { addGameCommands } from "./commands/games.js";
import { addModelCommands } from "./commands/models.js";
import { addPlanCommands } from "./commands/plans.js";
import { addPlayCommand } from "./commands/play.js";
import { addServerCommand } from "./commands/server.js";
import { addTrainingCommands } from "./commands/training.js";

addTrainingCommands();
addModelCommands();
addGameCommands();
addPlayCommand();
addPlanCommands();
addServerCommand();

export { program } from "./commands/command.js";
