// All that training needs only with an encoder, so that it loads only then.
export { attachmentOf } from "../../models/encoded/file.js";
export { joinExits } from "./exits.js";
export { loadEncoder } from "./load.js";
export { trainTeacher } from "./teacher.js";
