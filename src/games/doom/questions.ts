import { choice, noul, score } from "../../schema/question.js";
import type { Wordings } from "../game.js";

export const questions = {
  action: choice("Which action should the player take now to survive, clear the level and reach the exit?", {
    forward: "move forward",
    turn_left: "turn to the left",
    turn_right: "turn to the right",
    strafe_left: "sidestep to the left",
    strafe_right: "sidestep to the right",
    shoot: "fire the weapon at the crosshair",
    use: "open the door or press the switch ahead",
    back: "step backward",
  }),
  danger: noul("Will the player take damage in the next second if nothing changes?"),
  threat: score("How threatening is the current situation for the player?", [
    "no threat in sight",
    "low: a distant enemy",
    "moderate: an enemy is engaging",
    "high: several enemies or one up close",
    "critical: overwhelmed or nearly dead",
  ]),
};

/** `wait` is no option: it is what the player does before any decision, and when a person presses nothing. */
export type Action = keyof typeof questions.action.criteria | "wait";

export const ACTIONS = Object.keys(questions.action.criteria) as Action[];

export const wordings: Record<keyof typeof questions, Wordings> = {
  action: {
    instructions: {
      en: [
        "What is the best next move for getting out of this level alive?",
        "Monsters stand between the player and the exit. What now?",
        "Pick the control to hold for the next few ticks of the fight.",
      ],
      fr: [
        "Que doit faire le joueur pour survivre et atteindre la sortie ?",
        "Des monstres barrent la route de la sortie. Comment réagir ?",
        "Quelle commande faut-il tenir pendant les prochains instants ?",
      ],
    },
    synonyms: {
      forward: ["advance", "ahead", "avancer"],
      turn_left: ["look_left", "rotate_left", "tourner_gauche"],
      turn_right: ["look_right", "rotate_right", "tourner_droite"],
      strafe_left: ["slide_left", "dodge_left", "esquiver_gauche"],
      strafe_right: ["slide_right", "dodge_right", "esquiver_droite"],
      shoot: ["fire", "attack", "tirer"],
      use: ["activate", "operate", "actionner"],
      back: ["retreat", "reverse", "reculer"],
    },
    descriptions: {
      forward: {
        en: ["walk straight on", "go the way the player faces"],
        fr: ["marcher tout droit", "aller dans la direction du regard"],
      },
      turn_left: {
        en: ["swing the view leftward", "pivot left on the spot"],
        fr: ["orienter le regard vers la gauche", "pivoter à gauche sur place"],
      },
      turn_right: {
        en: ["swing the view rightward", "pivot right on the spot"],
        fr: ["orienter le regard vers la droite", "pivoter à droite sur place"],
      },
      strafe_left: {
        en: ["shift left without turning", "slip out of the way to the left"],
        fr: ["se décaler à gauche sans tourner", "faire un pas de côté à gauche"],
      },
      strafe_right: {
        en: ["shift right without turning", "slip out of the way to the right"],
        fr: ["se décaler à droite sans tourner", "faire un pas de côté à droite"],
      },
      shoot: {
        en: ["pull the trigger", "spend a round on what is in the sights"],
        fr: ["presser la détente", "faire feu sur la cible visée"],
      },
      use: {
        en: ["work whatever is within reach", "push the door or the exit switch"],
        fr: ["actionner ce qui est à portée", "pousser la porte ou l'interrupteur"],
      },
      back: {
        en: ["give ground", "walk in reverse, still facing ahead"],
        fr: ["céder du terrain", "marcher à reculons"],
      },
    },
  },
  danger: {
    instructions: {
      en: ["Is the player about to be hurt by standing here?", "Would a second of standing still cost health?"],
      fr: [
        "Le joueur sera-t-il blessé s'il reste sur place ?",
        "Une seconde d'immobilité coûterait-elle de la santé ?",
      ],
    },
    descriptions: {
      false: {
        en: ["nothing will land that soon", "this spot is safe for a second"],
        fr: ["aucun coup n'arrivera si vite", "l'endroit reste sûr une seconde"],
      },
      true: {
        en: ["a hit is on its way", "health will drop within a second"],
        fr: ["un coup va porter", "la santé baissera d'ici une seconde"],
      },
    },
  },
  threat: {
    instructions: {
      en: ["How much pressure are the monsters putting on the player?", "Rate how bad this fight looks."],
      fr: ["Quelle pression les monstres exercent-ils sur le joueur ?", "À quel point ce combat est-il mal engagé ?"],
    },
    descriptions: {
      0: { en: ["all quiet", "nothing is hunting the player"], fr: ["tout est calme", "rien ne traque le joueur"] },
      1: { en: ["slight", "one monster, far off"], fr: ["légère", "un monstre, au loin"] },
      2: { en: ["real", "a monster is closing in"], fr: ["réelle", "un monstre se rapproche"] },
      3: { en: ["severe", "outnumbered, or at arm's length"], fr: ["forte", "en surnombre, ou au corps à corps"] },
      4: { en: ["desperate", "swamped, or close to death"], fr: ["extrême", "submergé, ou proche de la mort"] },
    },
  },
};
