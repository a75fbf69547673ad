// Everyday English on many subjects, written by a language model for this package. A model is asked about it,
// to learn how a text on another subject shows.
const SENTENCES: readonly string[] = `
will it be warm enough to eat outside on saturday|how much rain fell in the hills last spring|is there going to be frost tonight
what makes the sky turn red at sunset|the wind blew our fence down in the storm|tell me when the snow is meant to start
how hot does it get in the desert in july|do i need a coat for the walk home|why does thunder come after lightning
who scored the most goals this season|when does the tennis final start|how many players are on a rugby team
what is the record for running a mile|did our side win the match on sunday|show me the league table
how long is a round in boxing|where were the last winter games held|which golfer has won the most titles
can you explain the offside rule to me|i want to learn how to ski|what time is the basketball game on
how long should i roast a chicken for|what can i make with rice and two eggs|give me an idea for a quick dinner
is it safe to freeze cooked fish|what goes well with lamb|how do you keep bread from going stale
can i use oil instead of butter in a cake|how many calories are there in a banana|my sauce came out too salty
what kind of wine should i serve with cheese|i would love a cup of tea right now|find me a good place for pizza nearby
how do i peel a mango|where did sushi first come from|are there any restaurants open this late
what is the best way to cook pasta|i need a recipe for apple pie|tell me how to brew strong coffee
what is the capital of peru|how far is the moon from the earth|which river is the longest in africa
how many people live in tokyo|what language do they speak in brazil|where is the deepest part of the ocean
name the highest mountain in europe|which countries share a border with spain|how big is texas compared to france
what is there to do in rome for three days|is it worth going to iceland in winter|do i need shots before i visit india
what is the quickest way to the beach from here|how long does it take to drive to the coast|i am looking for a quiet place to camp
are there any good hiking trails around here|what should i pack for a week in the mountains|which side of the road do they drive on in japan
who was the first person to fly across the atlantic|when did the second world war end|why did the roman empire fall
what year was the telephone invented|who built the great wall|tell me about the kings of ancient egypt
how old was mozart when he died|what happened on this day a hundred years ago|who was president during the civil war
what did people eat in the middle ages|how were the pyramids made|where was the queen born
how do plants turn light into food|what is the boiling point of water|why do we have leap years
how many bones are in the human body|what are black holes made of|which planet is closest to the sun
explain how a magnet works|is there life on mars|what causes an earthquake|how fast does sound travel
what is the difference between a frog and a toad|how long do elephants live|why do cats purr|what do owls eat
can dogs have grapes|my puppy keeps chewing the furniture|how often should i feed a goldfish|where do birds go in the winter
what is the biggest animal in the world|are spiders insects|which breed of dog is best with children|how do bees make honey
what is fifteen times twelve|how many ounces are in a pound|what is the square root of 81|help me with my algebra homework
convert ten miles into kilometers|what is a third of ninety|how do you find the area of a circle|how many days are there until christmas
how do you spell necessary|what does the word humble mean|how do i say good morning in french|give me another word for happy
what rhymes with orange|when should i use a comma|translate this sentence into german|write a short poem about the sea
who wrote that novel about the whale|recommend a good book for a long train ride|what is the story of hamlet about
read me the next chapter|i just finished a wonderful mystery|how many books are in the series
what movies are playing this weekend|who played the lead in that western|is the new comedy any good
which film won the most awards|when does the next season of the show come out|what is on television tonight
that actor has been in everything lately|i did not like the ending at all|tell me the name of the director
play something relaxing|who sings this song|turn the music up a little|skip to the next track|when is the band going on tour
how many strings does a violin have|i want to take piano lessons|what are the words to happy birthday|put on some old jazz
who painted the ceiling of that chapel|how do i mix the color purple|what museums are worth seeing in the city|teach me to draw a horse
i have had a headache since this morning|what is good for a sore throat|how much sleep does a teenager need
what are the signs of the flu|how can i lower my blood pressure|is it bad to run every day|my knee hurts when i climb stairs
how much water should i drink|what exercises are best for the back|i would like to lose some weight before summer
find a dentist close to my house|how do you treat a small burn|which foods are high in iron|can stress make your hair fall out
how do i get a stain out of a white shirt|the kitchen tap is dripping again|what is the best paint for a bathroom
how do you unclog a drain|i need someone to fix the roof|how can i get rid of ants|tell me how to hang a heavy mirror
when should i plant tomatoes|why are the leaves on my roses turning yellow|how often does a lawn need mowing|do tulips like shade
how do i clean an oven|what size rug fits a small living room|show me how to sew on a button|how do you fold a fitted sheet
turn off the lights in the bedroom|make it a bit warmer in here|is the garage door closed|start the dishwasher after dinner
wake me up at six tomorrow|set a timer for twenty minutes|remind me to call my mother|what day of the week is it
put milk and onions on the list|what do i have planned for friday|what time is it in london|read me the headlines
send my sister a message that i am running late|call my brother|where did i leave my keys|take a picture of us
how do i change a flat tire|what does that light on the dashboard mean|which car gets the best mileage|how bad is the traffic downtown
when does the last bus leave|where is the nearest gas station|how do you jump start an engine|is it hard to ride a motorcycle
how do i oil a bicycle chain|can you drive a truck with a normal license|how do planes stay in the air|where can i park near the stadium
who is running for mayor|when is the next election|what is going on in the world today|how does a bill become a law
who is the prime minister of canada|what did the senate vote on|where do i go to vote|how many judges sit on the supreme court
is it legal to burn leaves in my yard|do i need a lawyer to write a will|what are my rights as a tenant|how old must you be to marry
how did the stock market do today|is gold a good investment|what is inflation|who is the richest person alive
how much is a house worth in this town|what does a nurse earn in a year|should i rent or buy|how do i start a small bakery
what should i wear to a job interview|how do i ask my boss for a raise|help me write a cover letter|what jobs can you get with a history degree
which college is best for engineering|when does school start again|how can i study better for exams|my son is having trouble with reading
what should i get my wife for her birthday|how do i get a baby to sleep through the night|give me some names for a girl
my friend and i had an argument|where is a nice place for a first date|how do i plan a wedding|what games can kids play on a rainy day
we are having a party for my dad next week|my grandmother turns ninety in may|our neighbors are very loud at night|i miss my family
what shoes go with a blue dress|how do i tie a bow tie|what haircut suits a round face|are long coats in style this year
how do i take care of dry skin|where can i get my nails done|what is the best way to wash wool|which perfume smells like lemons
how does the knight move in chess|roll two dice for me|flip a coin|pick a number between one and ten|what beats a full house in poker
give me a hint for this crossword|what is a good hobby to take up|how do i learn to knit|where are the fish biting today
tell me a joke|do you know any riddles|say something funny|tell me an interesting fact|sing me a song|tell me a bedtime story
what is your name|how old are you|where do you come from|who made you|are you a real person|do you have any pets
what is your favorite color|what do you do for fun|do you ever get tired|can you dream|what do you think about love
how are you doing today|good evening to you|nice to meet you|see you later|have a lovely weekend|it was good talking with you
i am so bored|i feel a little sad today|that is the funniest thing i have ever heard|i had a really long day|i could not agree more
what is the meaning of life|do you believe in ghosts|what is my horoscope for today|why do people celebrate easter|what do buddhists believe
is it ever right to tell a lie|how can i be more confident|what does it mean when you dream of falling|teach me to meditate
the children played in the park until it got dark|she has always wanted to live by the sea|he walked the dog and then made breakfast
they moved to the country after the war|we spent the whole afternoon at the lake|the old bridge was built of stone
the concert was louder than i expected|our teacher told us about the stars|it was the coldest night of the year
a crowd gathered in the square to watch the parade|the farmer sold his sheep at the market|nobody knew where the path would lead
the police closed the street after the accident|scientists have found a new kind of fish|the company opened a factory in the north
the team lost again in the last minute|her garden is full of flowers in june|my uncle used to work on a ship
the soup needs more pepper|this town has changed a lot since i was young|the moon looks huge tonight|the baby finally fell asleep
i think we should paint the walls green|you would really enjoy that museum|i have never seen so many people in one place
i wonder if it is too late to learn to swim|i would like to know more about volcanoes|please tell me everything about dinosaurs
can you tell me who invented the light bulb|could you look up the population of canada|i need to know how tall the tower is
let me know what the tide will be at noon|please find out when the zoo opens|i want to hear about the history of jazz
can you help me think of a costume|would you suggest a name for my cat|i am trying to remember the name of that island
is there a farmers market in the area|are whales mammals or fish|was there ever a king of america|does the moon have an atmosphere
should i take an umbrella|has anyone ever climbed it alone|did the vikings wear helmets|will there be an eclipse this year
how come ice floats|what happens if you swallow gum|what would you do with a million dollars|which is heavier, lead or gold
what type of wood is best for a table|how many stripes are on the flag|how high can a kangaroo jump|how deep should a fence post go
what are the rules of baseball|what are some fun things to do tonight|what are the ten largest cities|list the colors of the rainbow
i need directions to the library|i need some advice about my garden|i need a ride to the airport|i want to go dancing
i would like a table for four at eight|get me a taxi to the station|book a room by the sea for two nights|look for flights to paris in march
check the score for me|show me pictures of mountains|search for a video on how to juggle|give me the latest on the royal family
who is she married to|how tall is he|where do they live now|why is he so famous|when was she in that film|what is he known for
what is the best phone camera for birds|how do solar panels work|who started the first computer company|what will robots be able to do
how is glass made|what is the oldest tree on earth|how do i recycle old paint|is the climate getting warmer|where does oil come from
my car will not start in the cold|my cat has not been eating|my bread did not rise|my plants keep dying|my feet are always cold
i can't sleep at night|i don't know what to cook|i can't decide where to go on holiday|i haven't seen her in years|i forgot to water the flowers
what's the tallest building in the world|what's a good name for a boat|who's playing tonight|where's the closest park|it's a beautiful day
`
  .trim()
  .split(/[|\n]/);

/** They have no punctuation of their own, which would then pass for a subject. */
export const BACKGROUND = SENTENCES.map((sentence, index) => sentence + ["?", "", "."][index % 3]);
