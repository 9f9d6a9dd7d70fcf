// A double buffer that takes a block of [SLICES][A][B][C] values in one order and gives it in another.
//
// Writes loop over A, C, B (innermost last), and a beat is [SLICES][WRITE_B][WRITE_C].
// Reads loop over PASSES, A, B, C, and a beat is [READ_B][READ_C]. With several slices each pass
// reads its own; with one, the passes repeat it. On each axis one group divides the other.
module wf_regroup #(
    parameter int BITS = 8,
    parameter int SLICES = 1,
    parameter int PASSES = 1,
    parameter int A = 1,
    parameter int B = 2,
    parameter int C = 2,
    parameter int WRITE_B = 2,
    parameter int WRITE_C = 1,
    parameter int READ_B = 1,
    parameter int READ_C = 2,
    parameter int EAGER = 0  // 1: the first pass follows the writer along A, without waiting for the block
) (
    input  logic                                   clk,
    input  logic                                   rst_n,
    input  logic [SLICES*WRITE_B*WRITE_C*BITS-1:0] in_data,
    input  logic                                   in_valid,
    output logic                                   in_ready,
    input  logic                                   en,
    output logic [         READ_B*READ_C*BITS-1:0] out_data,
    output logic                                   out_valid
);
  function automatic int bits_for(input int count);
    bits_for = count > 1 ? $clog2(count) : 1;
  endfunction

  // A word spans all the RAMs: a write fills one RAM's part of it, and a read picks a part.
  localparam int WORD_B = WRITE_B > READ_B ? WRITE_B : READ_B;
  localparam int WORD_C = WRITE_C > READ_C ? WRITE_C : READ_C;
  localparam int B_STRIDE = C / WORD_C, A_STRIDE = B / WORD_B * B_STRIDE, BLOCK = A * A_STRIDE;
  localparam int ADDRESS_BITS = $clog2(2 * BLOCK);
  localparam int B_BANKS = WORD_B / WRITE_B, C_BANKS = WORD_C / WRITE_C;
  localparam int B_PARTS = WORD_B / READ_B, C_PARTS = WORD_C / READ_C;
  localparam int RUN_BITS = WRITE_C * BITS, SLICE_BITS = WORD_B * WORD_C * BITS;

  logic [6*32-1:0] write_index;
  logic [7*32-1:0] read_index;
  logic [5:0] write_ends;
  logic [6:0] read_ends;
  logic [ADDRESS_BITS-1:0] write_address, read_address;
  logic [SLICES*SLICE_BITS-1:0] word;
  logic stocked;  // at least one block is whole; in_ready is low when both are
  wire write = in_valid && in_ready;
  wire following = EAGER != 0 && read_index[160+:bits_for(PASSES)] == '0
      && read_index[128+:bits_for(A)] < write_index[128+:bits_for(A)];
  wire readable = stocked || following;
  wire read = en && readable;
  wire unused = &{write_index, read_index, write_ends, read_ends};

  wf_loops #(
      .LEVELS(6),
      .COUNTS({32'd2, 32'(A), 32'(C / WORD_C), 32'(C_BANKS), 32'(B / WORD_B), 32'(B_BANKS)}),
      .STRIDES({32'(BLOCK), 32'(A_STRIDE), 32'd1, 32'd0, 32'(B_STRIDE), 32'd0}),
      .ADDRESS_BITS(ADDRESS_BITS)
  ) write_loops (
      .clk, .rst_n, .step(write), .index(write_index), .ends(write_ends), .address(write_address)
  );
  wf_loops #(
      .LEVELS(7),
      .COUNTS({
        32'd2, 32'(PASSES), 32'(A), 32'(B / WORD_B), 32'(B_PARTS), 32'(C / WORD_C), 32'(C_PARTS)
      }),
      .STRIDES({32'(BLOCK), 32'd0, 32'(A_STRIDE), 32'(B_STRIDE), 32'd0, 32'd1, 32'd0}),
      .ADDRESS_BITS(ADDRESS_BITS)
  ) read_loops (
      .clk, .rst_n, .step(read), .index(read_index), .ends(read_ends), .address(read_address)
  );

  wire filled = write && write_ends[4], emptied = read && read_ends[5];

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      stocked  <= 1'b0;
      in_ready <= 1'b1;
    end else if (filled != emptied) begin
      stocked  <= filled || !in_ready;
      in_ready <= emptied || !stocked;
    end
  end

  for (genvar b = 0; b < B_BANKS; b++) begin : g_b
    for (genvar c = 0; c < C_BANKS; c++) begin : g_c
      logic [SLICES*WRITE_B*RUN_BITS-1:0] stored;
      wire chosen = write_index[0+:bits_for(B_BANKS)] == b && write_index[64+:bits_for(C_BANKS)] == c;
      wf_ram #(.WIDTH(SLICES * WRITE_B * RUN_BITS), .DEPTH(2 * BLOCK)) ram (
          .clk,
          .write(write && chosen),
          .write_address, .write_data(in_data), .read(en), .read_address, .read_data(stored)
      );
      for (genvar run = 0; run < SLICES * WRITE_B; run++) begin : g_run
        localparam int PLACE = (run / WRITE_B * WORD_B + b * WRITE_B + run % WRITE_B) * C_BANKS + c;
        assign word[PLACE*RUN_BITS+:RUN_BITS] = stored[run*RUN_BITS+:RUN_BITS];
      end
    end
  end

  logic [bits_for(SLICES)-1:0] slice_index;
  logic [bits_for(B_PARTS)-1:0] b_index;
  logic [bits_for(C_PARTS)-1:0] c_index;
  logic [SLICE_BITS-1:0] slice;
  logic [READ_B*WORD_C*BITS-1:0] b_part, c_parts;
  logic [READ_B*READ_C*BITS-1:0] part;

  wf_select #(.WIDTH(SLICE_BITS), .WAYS(SLICES)) pick_slice (
      .options(word), .index(slice_index), .chosen(slice)
  );
  wf_select #(.WIDTH(READ_B * WORD_C * BITS), .WAYS(B_PARTS)) pick_b (
      .options(slice), .index(b_index), .chosen(b_part)
  );
  wf_swap #(.BITS(READ_C * BITS), .A(READ_B), .B(C_PARTS)) by_c (.in_data(b_part), .out_data(c_parts));
  wf_select #(.WIDTH(READ_B * READ_C * BITS), .WAYS(C_PARTS)) pick_c (
      .options(c_parts), .index(c_index), .chosen(part)
  );
  wf_valid_delay #(.STAGES(2)) delay (.clk, .rst_n, .en, .in_valid(readable), .out_valid);

  always_ff @(posedge clk) begin
    if (en) begin
      slice_index <= read_index[160+:bits_for(SLICES)];
      b_index     <= read_index[64+:bits_for(B_PARTS)];
      c_index     <= read_index[0+:bits_for(C_PARTS)];
      out_data    <= part;
    end
  end

`ifndef SYNTHESIS
  initial begin
    b_groups_nest: assert (WRITE_B % READ_B == 0 || READ_B % WRITE_B == 0)
      else $fatal(1, "One of WRITE_B and READ_B must divide the other.");
    c_groups_nest: assert (WRITE_C % READ_C == 0 || READ_C % WRITE_C == 0)
      else $fatal(1, "One of WRITE_C and READ_C must divide the other.");
    groups_divide_the_block: assert (B % WORD_B == 0 && C % WORD_C == 0)
      else $fatal(1, "WRITE_B and READ_B must divide B, and WRITE_C and READ_C must divide C.");
    each_slice_has_a_pass: assert (SLICES == 1 || SLICES == PASSES)
      else $fatal(1, "SLICES must be 1 or equal PASSES.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
    full_buffer_is_stocked: assert (in_ready || stocked)
      else $error("The buffer must not be full and empty at once.");
  end
`endif
endmodule
