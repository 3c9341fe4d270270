//===- ScheduleAttr.td - How a fused op maps to a device ---*- tablegen -*-===//

let cppNamespace = "::tile" in {

def Tile_Mapping : I32Enum<"Mapping", "who computes one line", [
  I32EnumCase<"Thread", 0, "thread">,
  I32EnumCase<"Subgroup", 1, "subgroup">,
  I32EnumCase<"Block", 2, "block">,
  I32EnumCase<"Split", 3, "split">]>;

def Tile_ReaderKind : I32Enum<"ReaderKind", "which elements a thread takes", [
  I32EnumCase<"Rows", 0, "rows">,
  I32EnumCase<"PackedRows", 1, "packed_rows">,
  I32EnumCase<"StagedRows", 2, "staged_rows">,
  I32EnumCase<"Stretches", 3, "stretches">,
  I32EnumCase<"Columns", 4, "columns">,
  I32EnumCase<"StagedColumns", 5, "staged_columns">,
  I32EnumCase<"NarrowColumns", 6, "narrow_columns">,
  I32EnumCase<"StripColumns", 7, "strip_columns">,
  I32EnumCase<"StripShortRows", 8, "strip_short_rows">,
  I32EnumCase<"StripRows", 9, "strip_rows">,
  I32EnumCase<"StripLayers", 10, "strip_layers">,
  I32EnumCase<"StripLongRows", 11, "strip_long_rows">,
  I32EnumCase<"ScanRows", 12, "scan_rows">,
  I32EnumCase<"ScanColumns", 13, "scan_columns">,
  I32EnumCase<"SegmentRanges", 14, "segment_ranges">,
  I32EnumCase<"SegmentTables", 15, "segment_tables">]>;

} // cppNamespace

class Tile_Number<string default, string summary>
    : DefaultValuedParameter<"int64_t", default, summary>;
class Tile_Flag<string summary> : DefaultValuedParameter<"bool", "false", summary>;
class Tile_Formula<string summary> : StringRefParameter<summary, [{""}]>;

def Tile_ScheduleAttr : AttrDef<Tile_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "All that is decided about how a `tile.fused` runs";
  let description = [{
    [Schedules](../schedules.md) says which parameters each reader takes, and
    has the language of the formulas, which are worked out at launch. A schedule
    changes the speed, and the order of a float sum, but nothing else.

    ```mlir
    #tile.schedule<mapping = subgroup, reader = rows, threads = 256, lanes = 8,
                   vector = 4, unroll = 4, when = "length <= 256">
    ```
  }];
  let parameters = (ins
    EnumParameter<Tile_Mapping>:$mapping,
    EnumParameter<Tile_ReaderKind>:$reader,
    Tile_Flag<"whether it takes operands of any layout, and not only dense ones">:$strided,
    Tile_Number<"0", "with `strided`, the stride that the inputs must have along a load, or 0 for any">:$step,
    Tile_Number<"1", "the threads of a workgroup">:$threads,
    Tile_Number<"1", "the threads that share a line, or the elements of a vector that do">:$lanes,
    Tile_Number<"1", "the elements in a load">:$vector,
    Tile_Number<"1", "the loads of a batch, for one line or stream">:$unroll,
    Tile_Number<"1", "the lines, or vectors of lines, that a thread reads side by side">:$repeats,
    Tile_Number<"1", "the places, far apart, from which a thread reads at once">:$streams,
    Tile_Flag<"whether a row may start within a vector">:$peels,
    Tile_Flag<"whether each lane takes one stretch of a line">:$chunked,
    Tile_Flag<"whether an arg kind finds the best vector first, and then its element">:$searches,
    Tile_Flag<"whether a strip's last batch stores the results as it goes">:$direct,
    Tile_Flag<"whether reading ends once the result is settled">:$stops,
    Tile_Flag<"whether lines are first read a cheaper way, which is right for nearly all data">:$drafts,
    Tile_Flag<"whether a maximum and the exponentials below it share a read">:$online,
    Tile_Flag<"whether a scan's parts wait for the totals of earlier ones, in one dispatch">:$waits,
    Tile_Number<"0", "the longest segment that one lane takes by itself">:$alone,
    Tile_Number<"0", "the elements that a workgroup keeps of each value for later stages">:$stash,
    Tile_Number<"0", "the instructions from which a computed value is kept there, or 0 for never">:$stash_work,
    Tile_Number<"1", "the workgroups that share a line, and wait for each other after each stage">:$cluster,
    Tile_Number<"0", "the vectors of workgroup memory through which rows go">:$staged,
    Tile_Number<"0", "the states that a strip holds">:$capacity,
    Tile_Number<"1", "the loads of single elements that are in flight outside the main loop">:$edge_loads,
    Tile_Number<"1", "the partial results that a lane loads at once">:$merge_loads,
    Tile_Number<"0", "how many bytes ahead inputs are prefetched, or 0">:$load_ahead,
    Tile_Number<"0", "the same for results">:$store_ahead,
    Tile_Number<"0", "the longest line that it takes, or 0 for any">:$max_length,
    Tile_Number<"0", "the width of indices and positions, or 0 for the target's">:$index_bits,
    Tile_Flag<"whether tensors that no binding holds are cut">:$pieces,
    Tile_Number<"0", "if not 0, larger tensors are cut too">:$piece_bytes,
    Tile_Formula<"the lines that a strip aims for">:$strip,
    Tile_Formula<"the strips that a workgroup takes">:$strips,
    Tile_Formula<"the rows of narrow columns that are read as one">:$folds,
    Tile_Formula<"how far that may grow, to make whole vectors">:$max_folds,
    Tile_Formula<"the workgroups that share a line">:$parts,
    Tile_Formula<"the launches that it is meant for">:$when,
    Tile_Formula<"what `--explain` says, with formulas in braces">:$why);
  let assemblyFormat = "`<` struct(params) `>`";
}
