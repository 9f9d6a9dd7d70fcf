// Fills the ring of slots from the weight FIFO, ahead of the passes: one filter's row of one slot
// in each cycle. For tiles it takes a filter's nine taps, and writes their 24 transformed rows.
module wf_array_loader #(
    parameter int LANES = 4,
    parameter int FIELD = 8,
    parameter bit TILES = 1,
    parameter int WEIGHT_WORDS = 64,
    localparam int OPERAND = TILES ? 13 : FIELD,
    localparam int LANE_BITS = $clog2(LANES)
) (
    input  logic                     clk,
    input  logic                     rst_n,
    input  logic [            511:0] given,
    input  logic                     push,
    output logic                     room,
    input  logic [  LANES*FIELD-1:0] word,
    input  logic                     deliver,
    output logic                     taken,
    input  logic [              4:0] freed,
    output logic [              4:0] filled,
    output logic                     write,
    output logic [              5:0] slot,
    output logic [  LANE_BITS+2 : 0] filter,
    output logic [LANES*OPERAND-1:0] weights
);
  wf_array_pkg::pass_t pass;
  assign pass = given;

  logic [1:0] mode, tile_row;
  logic [2:0] last_group, tile_column;
  logic [20:0] blocks, blocks_done;
  logic [LANES*FIELD-1:0] next, late_word;
  logic [LANE_BITS+2:0] at, tile_filter;
  logic [LANE_BITS-1:0] late_lane;
  logic [6:0] empty_slots;
  logic [5:0] first_slot, tile_slot;
  logic [4:0] beat;
  logic has_pass, has_word, word_room, within_block, emitting, late_tiles, late_diagonal, last_filter;

  wire tiles = TILES && mode == wf_array_pkg::MODE_TILES;
  wire diagonal = mode == wf_array_pkg::MODE_DIAGONAL;
  wire [4:0] needed = tiles ? 5'(wf_array_pkg::TILE_SLOTS) : 5'd1;
  wire reads = !tiles || beat < 9;
  wire step = has_pass && (within_block || empty_slots >= 7'(needed)) && (has_word || !reads) &&
      (tiles || !emitting);
  wire filter_ends = !tiles || beat == 5'(wf_array_pkg::TILE_SLOTS - 1);
  wire is_last = at == {last_group, {LANE_BITS{1'b1}}};
  wire block_ends = step && filter_ends && is_last;
  wire pass_ends = block_ends && blocks_done + 1'b1 == blocks;
  wire gathered = step && tiles && beat == 8;
  wire emitted = emitting && tile_row == 3 && tile_column == 5;

  assign taken = step && reads && (!diagonal || is_last);

  wf_fifo #(.WIDTH(26), .DEPTH(wf_array_pkg::QUEUE_DEPTH)) passes (
      .ap_clk(clk), .ap_rst_n(rst_n), .in0_tdata({pass.mode, pass.last_group, pass.blocks}),
      .in0_tvalid(push && pass.mode != wf_array_pkg::MODE_SIDE), .in0_tready(room),
      .out0_tdata({mode, last_group, blocks}), .out0_tvalid(has_pass), .out0_tready(pass_ends)
  );
  wf_fifo #(.WIDTH(LANES * FIELD), .DEPTH(WEIGHT_WORDS)) words (
      .ap_clk(clk), .ap_rst_n(rst_n), .in0_tdata(word), .in0_tvalid(deliver), .in0_tready(word_room),
      .out0_tdata(next), .out0_tvalid(has_word), .out0_tready(taken)
  );

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      {within_block, at, beat, blocks_done, first_slot, emitting, filled} <= '0;
      empty_slots <= 7'(wf_array_pkg::SLOTS);
    end else begin
      empty_slots <= empty_slots + 7'(freed) - (step && !within_block ? 7'(needed) : '0);
      if (step) begin
        within_block <= !block_ends;
        beat         <= filter_ends ? '0 : beat + 1'b1;
        if (filter_ends) at <= is_last ? '0 : at + 1'b1;
      end
      if (block_ends) begin
        first_slot  <= first_slot + 6'(needed);
        blocks_done <= pass_ends ? '0 : blocks_done + 1'b1;
      end
      emitting <= gathered || (emitting && !emitted);
      // The last rows are still on their way, but a pass takes longer to reach them.
      filled   <= emitted && last_filter ? 5'(wf_array_pkg::TILE_SLOTS) : 5'(block_ends && !tiles);
    end
    if (gathered) begin
      {tile_row, tile_column, tile_slot, tile_filter, last_filter} <= {5'd0, first_slot, at, is_last};
    end else begin
      tile_column <= tile_column == 5 ? '0 : tile_column + 1'b1;
      tile_row    <= tile_row + 2'(tile_column == 5);
      tile_slot   <= tile_slot + 1'b1;
    end
  end

  wf_valid_delay #(.STAGES(3)) writes (
      .clk, .rst_n, .en(1'b1), .in_valid(emitting || (step && !tiles)), .out_valid(write)
  );
  wf_array_delay #(.WIDTH(LANE_BITS + 9), .STAGES(3)) places (
      .clk, .in_data(emitting ? {tile_slot, tile_filter} : {first_slot, at}), .out_data({slot, filter})
  );
  wf_array_delay #(.WIDTH(LANES * FIELD + LANE_BITS + 2), .STAGES(2)) plain (
      .clk, .in_data({next, at[LANE_BITS-1:0], emitting, diagonal}),
      .out_data({late_word, late_lane, late_tiles, late_diagonal})
  );

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    wire signed [FIELD-1:0] own = late_word[lane*FIELD+:FIELD];
    wire [OPERAND-1:0] kept = late_diagonal && late_lane != LANE_BITS'(lane) ? '0 : OPERAND'(own);
    logic [OPERAND-1:0] transformed;
    if (TILES) begin : g_tiles
      wf_array_tile_weights transform (
          .clk, .tap(next[lane*FIELD+:FIELD]), .take(taken), .gathered, .tile_row, .tile_column,
          .element(transformed)
      );
    end else begin : g_direct
      assign transformed = '0;
    end
    always_ff @(posedge clk) weights[lane*OPERAND+:OPERAND] <= late_tiles ? transformed : kept;
  end

  wire unused = &{pass, word_room};
`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if (deliver) begin
      never_overflows: assert (word_room) else $error("The weight FIFO must have room.");
    end
    if (has_pass) begin
      has_its_tiles: assert (TILES || mode != wf_array_pkg::MODE_TILES)
        else $error("The program needs tiles, and this array has none.");
    end
  end
`endif
endmodule
