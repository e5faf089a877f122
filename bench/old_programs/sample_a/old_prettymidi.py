"""Notes survive a round trip through MIDI, and give a piano roll."""

import pretty_midi

song, piano = pretty_midi.PrettyMIDI(), pretty_midi.Instrument(0)
piano.notes += [pretty_midi.Note(100, 60 + i, i / 2, i / 2 + 0.5) for i in range(3)]
song.instruments.append(piano)
song.write("a.mid")
back = pretty_midi.PrettyMIDI("a.mid")
print("RESULT", back.get_piano_roll().shape, int(back.get_chroma().sum()), len(back.get_beats()))
