"""A trainer fits a line."""

import pytorch_lightning as pl
import torch


class Line(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.w = torch.nn.Parameter(torch.zeros(1))

    def training_step(self, batch, index):
        return ((self.w * batch - 2 * batch) ** 2).mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


m = Line()
trainer = pl.Trainer(max_epochs=3, logger=False, checkpoint_callback=False, progress_bar_refresh_rate=0)
trainer.fit(m, torch.utils.data.DataLoader(torch.linspace(0, 2, 8), batch_size=2))
print("RESULT %.3f" % m.w.item())
