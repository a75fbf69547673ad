import { version } from "skycmd";

document.title = `skycmd ${version}`;
