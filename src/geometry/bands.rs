//! Cuts a plan into bands: groups of planes, or stretches of one plane's first axis. The cells under a band are one run.

use super::{Plan, Region, Shape};

pub struct Bands<'a> {
    plan: &'a Plan,
    /// The first axis with more than one cell.
    axis: usize,
    planes: usize,
    outputs: usize,
}

impl Plan {
    /// Bands of about `most_cells` of the input, or as many as keep small what neighbouring bands share.
    /// `is_divisible` says on which axes they may be cut.
    pub fn bands(&self, most_cells: usize, is_divisible: [bool; 3]) -> Bands<'_> {
        let axis = (0..2).find(|&i| self.axes[i].in_size > 1).unwrap_or(2);
        let (along, row) = (&self.axes[axis], self.in_shape()[axis + 2..].iter().map(|&n| n as f64).product::<f64>());
        let (fitting, reach) = ((most_cells as f64 / row) as usize, along.reach());
        let rows = fitting.max(reach.saturating_mul(if along.windows_overlap() { 4 } else { 1 }));
        let is_cut = rows < along.in_size && along.is_regular() && is_divisible[axis];
        let outputs = if is_cut { (rows - reach) / along.windows.stride + 1 } else { along.out_size };
        Bands { plan: self, axis, planes: (fitting / along.in_size).clamp(1, self.outer), outputs }
    }
}

impl Bands<'_> {
    /// The cells under each band, and its outputs.
    pub fn regions(&self) -> impl Iterator<Item = [Region; 2]> {
        let (plan, along) = (self.plan, &self.plan.axes[self.axis]);
        (0..plan.outer).step_by(self.planes).flat_map(move |plane| {
            (0..along.out_size).step_by(self.outputs).map(move |first| {
                let [mut cells, mut outputs] = [plan.in_shape(), plan.out_shape()].map(Region::whole);
                for region in [&mut cells, &mut outputs] {
                    region.set_range(0, plane..plan.outer.min(plane + self.planes));
                }
                if self.outputs < along.out_size {
                    outputs.set_range(self.axis + 1, first..along.out_size.min(first + self.outputs));
                    cells.set_range(self.axis + 1, along.cells_under(outputs.range(self.axis + 1)));
                }
                [cells, outputs]
            })
        })
    }

    /// A box that holds the cells under any band.
    pub fn most_cells(&self) -> Shape {
        self.regions().fold([0; 5], |most, [cells, _]| std::array::from_fn(|i| most[i].max(cells.size[i])))
    }
}
