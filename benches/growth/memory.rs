//! How much more peak heap ten times the input costs. Counting replaces the allocator, so time is measured apart.

mod case;
mod shapes;

use case::{print_table, with_step};

fn peak_heap(step: &dyn Fn()) -> f64 {
    allocation_counter::measure(step).bytes_max.max(1) as f64
}

fn main() {
    print_table("Peak heap", |small, large, step| {
        Some(format!(
            "{:.1}",
            with_step(large, step, peak_heap)? / with_step(small, step, peak_heap)?
        ))
    });
}
