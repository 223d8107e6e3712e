//! Runs schedules. All of a call's memory is allocated before its first step, so one that fails has written nothing.

use super::schedule::{Schedule, Step};
use super::{Call, Input, Request, Wanted};
use crate::Error;
use crate::geometry::Plan;
use crate::reduction::Reduction;
use crate::runtime::memory::Allocation;
use crate::runtime::staging::{Job, Name, Operand, Room, Runner, Tensor};
use std::borrow::Cow;

/// See `Call::forward_again`.
#[derive(Default)]
pub struct Kept(Option<Schedule>);

/// The memory that some schedules need, if they run one after another.
#[derive(Default)]
struct Demand {
    planned_bytes: Vec<u64>,
    workspace: Room,
}

struct Memory {
    planned: Vec<Allocation>,
    workspace: Allocation,
}

impl Demand {
    fn include(&mut self, runner: &Runner, schedule: &Schedule) -> Result<(), Error> {
        self.planned_bytes.resize(self.planned_bytes.len().max(schedule.planned_bytes.len()), 0);
        for (most, &bytes) in self.planned_bytes.iter_mut().zip(&schedule.planned_bytes) {
            *most = bytes.max(*most);
        }
        for Step { tiles, .. } in &schedule.steps {
            self.workspace = self.workspace.max(runner.room_for(&tiles.footprint, tiles.tiling.tiles()));
        }
        if schedule.is_incomplete { Err(Error::OutOfMemory) } else { Ok(()) }
    }

    /// The workspace comes last, since it can make do with less.
    fn allocate(self) -> Result<Memory, Error> {
        let mut planned = Vec::new();
        for bytes in self.planned_bytes {
            planned.push(Allocation::new(bytes)?);
        }
        Ok(Memory { planned, workspace: self.workspace.allocate()? })
    }
}

impl Call<'_> {
    /// Runs the operations that `describe` adds to a schedule.
    pub(super) fn execute(&mut self, describe: &dyn Fn(&mut Schedule)) -> Result<(), Error> {
        self.allocate_and_run(&Schedule::of(self.runner.tuning, describe))
    }

    /// Like `forward`, for a call that is made again and again. Scheduling is a third of a tiny call, so `kept` holds
    /// the schedule, and must be empty unless the arguments are those of the last call with it.
    pub fn forward_again(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: Input,
        y: Tensor,
        Kept(kept): &mut Kept,
    ) -> Result<(), Error> {
        // A larger call would not notice, and its longer schedule would take room from tensors.
        if plan.most_cells() * 8.0 > self.runner.tuning.tile_bytes as f64 {
            return self.forward(plan, reduction, x, y);
        }
        let (tuning, request) = (self.runner.tuning, || Request::new(plan, reduction, x, Wanted::Values { y }));
        self.allocate_and_run(kept.get_or_insert_with(|| request().schedule(tuning)))
    }

    /// Like `execute`, but in strips if a dilation calls for them. There may be too many to keep their schedules.
    pub(super) fn pool(&mut self, request: &Request) -> Result<(), Error> {
        let tuning = self.runner.tuning;
        if request.axis_for_strips(tuning).is_none() {
            return self.execute(&|schedule| request.describe(schedule));
        }
        let mut demand = Demand::default();
        request
            .for_each_strip(tuning, self.host, &mut |_, strip| demand.include(self.runner, &strip.schedule(tuning)))?;
        let memory = &mut demand.allocate()?;
        request.for_each_strip(tuning, self.host, &mut |host, strip| {
            Call { runner: self.runner, host }.run(&strip.schedule(tuning), memory)
        })
    }

    #[inline(never)]
    fn allocate_and_run(&mut self, schedule: &Schedule) -> Result<(), Error> {
        let mut demand = Demand::default();
        demand.include(self.runner, schedule)?;
        self.run(schedule, &mut demand.allocate()?)
    }

    fn run(&mut self, schedule: &Schedule, Memory { planned, workspace }: &mut Memory) -> Result<(), Error> {
        for Step { operation, operands, tiles, band_start } in &schedule.steps {
            let mut operands = Cow::Borrowed(&**operands);
            for Operand { name, tensor, .. } in if planned.is_empty() { &mut [][..] } else { operands.to_mut() } {
                // Tiles use offsets in the whole tensor of partial results, but its memory holds only this band.
                let skipped =
                    if matches!(name, Name::Partial(_) | Name::Earlier(_)) { *band_start as usize } else { 0 };
                let skipped_bytes = skipped.wrapping_mul(tensor.dtype.bytes());
                // SAFETY: the memory has the cells that the step's tiles reach, and outlives the step.
                *tensor = unsafe { tensor.placed(|number| planned[number].start().wrapping_sub(skipped_bytes)) };
            }
            let (operation, tiling) = (&**operation, &tiles.tiling);
            let job = Job {
                operands: &operands,
                tiles: tiling.tiles(),
                footprint: tiles.footprint,
                locate: &|number| tiling.tile(number),
                kernel: &|tile, scratch| operation.run(&tiling.plan, tile, scratch),
            };
            // SAFETY: the tensors have the shapes of the plan, whose results the tiles divide among them.
            unsafe { self.runner.run_in(workspace, self.host, &job) }?;
        }
        Ok(())
    }
}
