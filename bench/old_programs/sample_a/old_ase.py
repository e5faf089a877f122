"""A nitrogen molecule is relaxed."""

from ase import Atoms
from ase.calculators.emt import EMT
from ase.optimize import BFGS

atoms = Atoms("N2", positions=[(0, 0, 0), (0, 0, 1.1)], calculator=EMT())
BFGS(atoms, logfile=None).run(fmax=0.01)
print("RESULT %.2f %.2f" % (atoms.get_distance(0, 1), atoms.get_potential_energy()))
